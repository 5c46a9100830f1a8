#pragma once
// What a comparison keeps of a run, so that only one profile is in memory at a time.

#include <string>
#include <vector>

#include "offline/diff/function_choice.h"
#include "offline/diff/program.h"
#include "offline/diff/slowest.h"

namespace strobo::diff {

/// Or those of a module, or of a kind of code.
struct FunctionCosts {
    GroupName group;
    std::vector<analysis::Tally> self;  ///< By the run's measures.
    Slowest slowest;
    double set_up_seconds = 0;  ///< The part of its time that is the loader's or the collector's.
    std::set<size_t> callers;   ///< The nearest few, by their groups' hashes.
};

/// Time, or an event.
struct Measure {
    profile::Metric metric;
    analysis::Tally selected, unfiltered;
    bool total_only = false;  ///< The functions have no share of it.
    bool has_total = true;    ///< False if a filter would need that share.

    [[nodiscard]] bool is_time() const { return metric.is_clock(); }
};

struct RunCosts {
    std::string label;  ///< As the user named it.
    bool wall_clock = false;
    double seconds = 0;  ///< From start to end.
    JobSize size;
    bool steps_differ_in_size = false;
    std::vector<Measure> measures;  ///< Time comes first.
    std::vector<FunctionCosts> functions;
    bool has_unseen_threads = false;    ///< Its number of threads is then not known, and nor are its events.
    std::vector<std::string> warnings;  ///< Whatever makes its figures too low.
    std::string by = "function";
    Program program;
    size_t lanes = 0;
    double period = 0;  ///< Between two samples.
    /// As in SlowestTimes.
    Reading job;
    bool job_is_elapsed = true, adds_io_waits = false;
    double queued_seconds = 0;
    double unattributed_share = 0;  ///< Of its CPU time, if that is enough to put every row in doubt.
    FunctionChoice function_choice;
    bool is_cut_short = false;  ///< It was killed, so its figures are lower bounds on those of the whole job.
};

using Runs = std::vector<const RunCosts*>;

/// `by` is one of `groupings()`.
RunCosts costs_of(const analysis::Selection& selection, const std::string& label, const std::string& by = "function");

}  // namespace strobo::diff
