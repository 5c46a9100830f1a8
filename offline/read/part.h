#pragma once
// A run is read in parts, by threads or by MPI ranks. Parts are joined in the order of their files, and then finished.

#include <array>
#include <span>

#include "offline/profile/builder.h"
#include "offline/read/code/sampled_code.h"
#include "offline/read/find/run_files.h"
#include "offline/read/load.h"
#include "offline/read/reduce/early_join.h"
#include "offline/records/records.h"

namespace strobo::read {

/// What finishing needs to know of one process image: a process from its start or an exec, to its end or the next exec.
struct Image {
    std::optional<records::Header> header;
    std::optional<double> cpu_at_end;            ///< The process's clock, in nanoseconds.
    double own_cpu = 0, own_calibrated_cpu = 0;  ///< The collector's, outside the threads' time. In nanoseconds.
    std::optional<double> children_cpu;          ///< See format::ThreadField.
    std::string next_program;                    ///< What it ended by an exec of, where that is known.

    /// What can be amiss with a thread's sampling.
    enum Trouble : uint8_t {
        without_timer,
        without_task_clock,
        events_closed,
        task_clock_closed,
        out_of_step_with_tick,
        kinds_of_trouble,
    };
    std::array<uint32_t, kinds_of_trouble> troubled_threads{};
    void count(Trouble trouble, size_t threads) { troubled_threads.at(trouble) += threads; }
    void count_flags(uint32_t thread_flags);

    /// For each of the header's events: the CPU seconds of the threads that had it, and for how many it was counting.
    std::vector<std::pair<double, double>> counted_seconds;
    /// For each of them, the kernel's count for the thread that ended the image.
    std::vector<std::optional<double>> counts_at_end;

    bool is_first_of_file = false;
    uint64_t stashed_as = 0;  ///< What a Stash returned for it.
};

/// How one thread's costs have been reduced.
struct Reduction {
    TimeGrain grain;
    std::vector<RecordedTime> recorded;  ///< See join_slices_early.
};

/// Times and slices count from each process's own start. Of the profile's `run`, only the lists of text are filled.
struct Part {
    profile::Profile profile;
    std::vector<Image> images;          ///< One for each process.
    std::vector<Reduction> reductions;  ///< One for each thread, or none if all are whole.

    /// One of the parts that this one was joined from.
    struct Origin {
        size_t processes = 0;
        profile::Renumbering ids;
    };
    std::vector<Origin> origins;
    SampledCode sampled_code;
};

/// Takes the costs of one process's threads as soon as they are named, and returns a number to find them by. The part
/// keeps only their sums. Any thread may call it.
using Stash = std::function<uint64_t(std::span<const profile::Thread>)>;

/// `files` must be all of the run's if `options.needs` has a range or coarse time.
Part read_part(std::span<const std::filesystem::path> files, const std::filesystem::path& binaries,
               const Options& options, const Stash& stash = {});

Part join(std::vector<Part> parts);

}  // namespace strobo::read
