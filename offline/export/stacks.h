#pragma once
// A selection as the list of weighted call stacks that other tools' formats are made of.

#include <span>
#include <string>
#include <vector>

#include "offline/analysis/selection.h"
#include "offline/analysis/units.h"

namespace strobo::exports {

struct Stack {
    profile::NodeId callers = 0;  ///< A root, if the leaf has none.
    profile::FrameId leaf = 0;
    std::vector<int64_t> amounts;  ///< By metric, in whole numbers as analysis::UnitStyle says.
    int64_t samples = 0;           ///< Of the first metric.
};

/// The stacks of these threads together. Amounts are rounded so that each function's sum and the total stay exact.
/// An overflow keeps its own line, and only its callers are estimated.
std::vector<Stack> stacks_of(const analysis::Selection& selection, std::span<const uint32_t> threads,
                             std::span<const profile::MetricId> metrics);

/// Outermost first. Unless the stack is whole, the first is a marker for the callers that are not known.
std::vector<profile::Frame> frames_of(const analysis::Selection& selection, const Stack& stack);

/// The selection's metrics, with the one that it ranks by first.
std::vector<profile::MetricId> metrics_of(const analysis::Selection& selection);

/// The names of the profile's functions and files, as an export writes them.
class Names {
public:
    explicit Names(const profile::Profile& profile);

    /// Its name is printable.
    [[nodiscard]] const profile::Function& function(profile::FunctionId id) const { return functions_[id]; }
    /// Null for a function of no module.
    [[nodiscard]] const profile::Module* module_of(profile::FunctionId id) const;
    /// Printable, and empty if unknown.
    [[nodiscard]] std::string path_of(std::optional<profile::FileId> file) const;

    /// For formats that know a function by name alone: adds " [MODULE]" to names that several of these stacks'
    /// functions share.
    void tell_namesakes_apart(const analysis::Selection& selection, std::span<const Stack> stacks);

private:
    const profile::Profile& profile_;
    std::vector<profile::Function> functions_;
};

/// What was lost, not measured or estimated: the formats' figures can't show it. Printable.
std::vector<std::string> caveats_of(const analysis::Selection& selection);
/// The command line, printable.
std::string command_of(const profile::Profile& profile);
/// "rank 3, solver 4711 (OpenMP 1)", or as much of it as applies. Printable.
std::string label_of(const profile::Profile& profile, uint32_t thread);

}  // namespace strobo::exports
