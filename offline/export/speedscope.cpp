// speedscope's own format: "sampled" profiles over one list of frames.

#include <map>
#include <nlohmann/json.hpp>
#include <ostream>

#include "offline/export/exports.h"
#include "offline/export/stacks.h"
#include "offline/table/formats.h"
#include "offline/table/text.h"

namespace strobo::exports {
namespace {

/// speedscope lists its profiles in one menu, and builds them all when it opens a file.
constexpr size_t kMostThreadsListed = 64;

class SpeedscopeFile {
public:
    using Json = nlohmann::ordered_json;

    explicit SpeedscopeFile(const analysis::Selection& selection)
        : selection_(selection), names_(selection.profile()) {}

    void add_profiles() {
        const std::vector<profile::MetricId> metrics = metrics_of(selection_);
        const std::vector<Stack> stacks = stacks_of(selection_, selection_.threads(), metrics);
        names_.tell_namesakes_apart(selection_, stacks);
        for (size_t column = 0; column < metrics.size(); ++column) {
            add_profile("all threads", metrics[column], stacks, column);
        }
        if (selection_.threads().size() < 2 || selection_.threads().size() > kMostThreadsListed) return;
        for (const uint32_t thread : selection_.threads()) {
            add_profile(label_of(selection_.profile(), thread), metrics[0],
                        stacks_of(selection_, std::array{thread}, std::array{metrics[0]}), 0);
        }
    }

    [[nodiscard]] Json document() const {
        return {{"$schema", "https://www.speedscope.app/file-format-schema.json"},
                {"exporter", "strobo " STROBO_VERSION},
                {"name", command_of(selection_.profile())},
                {"activeProfileIndex", 0},
                {"shared", {{"frames", listed_frames_}}},
                {"profiles", profiles_}};
    }

private:
    size_t index_of(profile::FunctionId id) {
        const auto [entry, added] = indexes_.try_emplace(id, indexes_.size());
        if (added) {
            const profile::Function& function = names_.function(id);
            Json& frame = listed_frames_.emplace_back(Json{{"name", function.name}});
            if (function.file) frame["file"] = names_.path_of(function.file);
            if (function.line > 0) frame["line"] = function.line;
        }
        return entry->second;
    }

    void add_profile(const std::string& owner, profile::MetricId metric, const std::vector<Stack>& stacks,
                     size_t column) {
        std::map<std::vector<size_t>, int64_t> merged;
        for (const Stack& stack : stacks) {
            if (stack.amounts[column] == 0) continue;
            std::vector<size_t> path;
            for (const profile::Frame& frame : frames_of(selection_, stack)) path.push_back(index_of(frame.function));
            merged[path] += stack.amounts[column];
        }
        if (merged.empty() && !profiles_.empty()) return;
        Json samples = Json::array();
        Json weights = Json::array();
        int64_t total = 0;
        for (const auto& [path, weight] : merged) {
            samples.push_back(path);
            weights.push_back(weight);
            total += weight;
        }
        const char* caveat = selection_.estimates_stacks(metric) ? " (callers estimated)" : "";
        if (selection_.about(metric).combine == profile::Combine::peak) caveat = " (at the peak)";
        const std::string unit = analysis::style_of(selection_.about(metric)).amount_name;
        profiles_.push_back({{"type", "sampled"},
                             {"name", table::printable(selection_.name_of(metric)) + caveat + ": " + owner},
                             {"unit", unit == "count" ? "none" : unit},
                             {"startValue", 0},
                             {"endValue", total},
                             {"samples", std::move(samples)},
                             {"weights", std::move(weights)}});
    }

    const analysis::Selection& selection_;
    Names names_;
    std::map<profile::FunctionId, size_t> indexes_;
    Json listed_frames_ = Json::array();
    Json profiles_ = Json::array();
};

}  // namespace

void write_speedscope(const analysis::Selection& selection, std::ostream& out) {
    SpeedscopeFile file(selection);
    file.add_profiles();
    out << table::json_text(file.document(), -1);
}

}  // namespace strobo::exports
