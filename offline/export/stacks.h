#pragma once
// A selection as the list of weighted call stacks that other tools' formats are made of.

#include <span>
#include <string>
#include <vector>

#include "offline/analysis/selection.h"

namespace strobo::exports {

struct Stack {
    profile::NodeId callers = 0;  ///< A root, if the leaf has none.
    profile::LocationId leaf = 0;
    std::vector<int64_t> amounts;  ///< By metric: microseconds, or counts of an event.
    int64_t samples = 0;           ///< Of the first metric.
};

/// The stacks of these threads together. Amounts are rounded so that each function's sum and the total stay exact.
/// An overflow keeps its own line, and only its callers are estimated.
std::vector<Stack> stacks_of(const analysis::Selection& selection, std::span<const uint32_t> threads,
                             std::span<const profile::Metric> metrics);

/// What a metric's values are multiplied by to give amounts.
constexpr double amounts_per_unit(profile::Metric metric) { return analysis::is_event(metric) ? 1 : 1e6; }

/// Whether the metric is an event that some thread could place only by its timer samples.
bool placed_by_deltas(const profile::Profile& profile, profile::Metric metric);

/// The selection's metrics, with the one that it ranks by first.
std::vector<profile::Metric> metrics_of(const analysis::Selection& selection);

/// The profile's functions, followed by two that stand for the callers of a cut stack and of a cost without a stack.
class Frames {
public:
    explicit Frames(const profile::Profile& profile);

    /// Its name is printable.
    [[nodiscard]] const profile::Function& function(profile::FunctionId id) const { return functions_[id]; }
    /// Null for a function of no module.
    [[nodiscard]] const profile::Module* module_of(profile::FunctionId id) const;
    /// Printable, and empty if unknown.
    [[nodiscard]] std::string path_of(std::optional<profile::FileId> file) const;
    /// What stands for the callers under a root other than that of whole stacks.
    [[nodiscard]] profile::FunctionId stand_in(profile::NodeId root) const;
    /// Outermost first.
    [[nodiscard]] std::vector<profile::Location> of(const Stack& stack) const;

    /// For formats that know a function by name alone: adds " [MODULE]" to names that several of these stacks'
    /// functions share.
    void tell_namesakes_apart(std::span<const Stack> stacks);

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
