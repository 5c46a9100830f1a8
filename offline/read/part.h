#pragma once
// A run is read in parts, by threads or by MPI ranks. Parts are joined in the order of their files, and then finished.

#include <array>
#include <span>

#include "offline/profile/profile.h"
#include "offline/read/find/run_files.h"
#include "offline/read/load.h"
#include "offline/records/records.h"

namespace strobo::read {

/// What finishing needs to know of one process image.
struct Image {
    std::optional<records::Header> header;
    std::optional<double> cpu_at_end;            ///< The process's clock, in nanoseconds.
    double own_cpu = 0, own_calibrated_cpu = 0;  ///< The collector's, outside the threads' time. In nanoseconds.
    std::optional<double> children_cpu;          ///< See format::EndField.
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
};

/// Times and slices count from each process's own start. Of the profile's `run`, only the lists of text are filled.
struct Part {
    profile::Profile profile;
    std::vector<Image> images;  ///< One for each process.
};

Part read_part(std::span<const std::filesystem::path> processes, const std::filesystem::path& binaries,
               const Options& options);

Part join(std::vector<Part> parts);

/// Takes the part that has all of the run's files. Throws if none could be read.
profile::Profile finish(Part whole, const RunFiles& files);

}  // namespace strobo::read
