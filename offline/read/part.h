#pragma once
// A run is read in parts, by threads or by MPI ranks. Parts are joined in the order of their files, and then finished.

#include <span>

#include "offline/profile/profile.h"
#include "offline/read/load.h"
#include "offline/read/run_files.h"
#include "offline/records/records.h"

namespace strobo::read {

/// What finishing needs to know of one process image.
struct Image {
    std::optional<records::Header> header;
    std::optional<double> cpu_at_end;  ///< The process's clock, in nanoseconds.
    uint32_t threads_without_timer = 0, threads_without_task_clock = 0;
    /// For each of the header's events: the CPU seconds of the threads that had it, and for how many it was counting.
    std::vector<std::pair<double, double>> counted_seconds;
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
