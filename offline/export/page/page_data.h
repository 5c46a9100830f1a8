#pragma once
// The page's data, a function for each part. assets/types.d.ts describes the JSON that they make, and
// docs/internals/page.md how the page uses it.

#include <string>
#include <unordered_map>
#include <vector>

#include "offline/analysis/summary.h"
#include "offline/export/exports.h"
#include "offline/export/page/cube.h"
#include "offline/export/stacks.h"

namespace strobo::exports::page {

/// What the parts share.
class Context {
public:
    /// `room` scales every budget.
    Context(const analysis::Selection& selected, const analysis::Summary& summarised, double room);

    /// The function's index in the page's list, which this adds it to.
    size_t list(profile::FunctionId function);
    [[nodiscard]] std::optional<size_t> index_of(profile::FunctionId function) const;
    [[nodiscard]] bool has_room_for_functions() const;
    [[nodiscard]] Json listed_functions() const;

    [[nodiscard]] size_t budget(size_t items) const { return static_cast<size_t>(static_cast<double>(items) * room_); }
    /// Writes a cube other than that of time.
    Json minor_cube(Cube cube);
    [[nodiscard]] Cell cell_of(const analysis::Charge& charge, uint32_t key) const {
        return {axes.column_of(charge.slice), key, charge.tally.value, charge.tally.squares};
    }

    /// Its charges are on the nodes where they were recorded.
    const analysis::Selection selection;
    const profile::Profile& profile;
    const analysis::Summary& summary;
    const Names names;
    const Axes axes;
    Packer packer;

private:
    double room_;
    std::vector<profile::FunctionId> listed_;
    std::unordered_map<profile::FunctionId, size_t> indexes_;
    size_t bytes_of_names_ = 0;
};

/// The first of the page's functions takes the costs that are too small to have a cell or a frame.
constexpr size_t kLeftOutFunction = 0;

/// The source files, with the text around the lines that are asked for.
class Excerpts {
public:
    explicit Excerpts(const Context& context) : profile_(context.profile), most_bytes_(context.budget(1'000'000)) {}

    /// Takes the text around a line, while there is room. Returns the file's index in the page's list.
    size_t add(profile::FileId id, uint32_t number);
    [[nodiscard]] Json data() const;

private:
    struct File {
        profile::FileId id;
        std::vector<std::string> lines;
        std::vector<bool> taken;
    };

    const profile::Profile& profile_;
    std::unordered_map<profile::FileId, size_t> indexes_;
    std::vector<File> files_;
    size_t most_bytes_, bytes_ = 0;
};

/// The metrics, and the stacks and source lines that their cubes refer to. It lists functions, and so comes first.
Json costs_data(Context& context);
Json summary_data(const analysis::Selection& selection, const analysis::Summary& summary);
/// How to ask `strobo report` for the page's whole selection, and what the page shows when it opens.
Json command_data(const analysis::Selection& selection, const analysis::Summary& summary, const Invocation& invocation);
Json derived_data(const Context& context, const analysis::Selection& shown);
Json assembly_data(Context& context);

/// Each of these is null if its section has nothing to say.
Json loops_data(Context& context);
Json files_data(Context& context);
Json memory_data(const Context& context);
Json matrix_data(Context& context);

}  // namespace strobo::exports::page
