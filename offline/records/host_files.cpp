// Opens a host's files for reading, and tells a writer in mid-step from damage.

#include <fmt/core.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <fstream>
#include <sstream>
#include <system_error>
#include <thread>

#include "offline/records/blob_index.h"
#include "offline/records/recording.h"
#include "runtime/safe/format/loss_cause.h"

namespace strobo::records {
namespace {

namespace fs = std::filesystem;

/// 0 for what is not a regular file.
uint64_t size_or_zero(const fs::path& path) {
    struct stat status {};
    return stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) ? status.st_size : 0;
}

/// A reader can see the first part of a write before the rest. So a file that was written to just now gets a moment
/// to show that it has changed since it had these sizes.
bool sizes_change(const fs::path& blobs, uint64_t blobs_size, const fs::path& live, uint64_t live_size) {
    using namespace std::chrono_literals;
    const auto now = fs::file_time_type::clock::now;
    std::error_code absent;
    const auto deadline =
        std::min(std::max(fs::last_write_time(blobs, absent), fs::last_write_time(live, absent)), now()) + 1s;
    for (;; std::this_thread::sleep_for(2ms)) {
        const bool is_late = now() > deadline;
        if (size_or_zero(blobs) != blobs_size || size_or_zero(live) != live_size) return true;
        if (is_late) return false;
    }
}

std::ifstream open_unbuffered(const fs::path& path) {
    std::ifstream file;
    file.rdbuf()->pubsetbuf(nullptr, 0);
    file.open(path, std::ios::binary);
    return file;
}

std::runtime_error refusal_of(const fs::path& path, const NewerFormat& newer) {
    return std::runtime_error(fmt::format("can't read {}: {}", path.string(), newer.what()));
}

}  // namespace

bool runs_on_this_host(const Header& header) {
    utsname system{};
    if (uname(&system) != 0 || header.host != system.nodename) return false;
    std::string line;
    std::getline(std::ifstream(fmt::format("/proc/{}/stat", header.pid)), line, '\0');
    // proc(5): the third field, which follows the name, is the state. The 22nd is the start, in ticks since boot.
    std::istringstream fields(line.substr(line.rfind(')') + 1));
    char state = 0;
    fields >> state;
    std::string skipped;
    for (int field = 4; field < 22; ++field) fields >> skipped;
    double ticks = 0;
    if (!(fields >> ticks) || state == 'Z') return false;
    const auto seconds_of = [](clockid_t clock) {
        timespec time{};
        clock_gettime(clock, &time);
        return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) / 1e9;
    };
    const double started =
        seconds_of(CLOCK_REALTIME) - seconds_of(CLOCK_BOOTTIME) + ticks / static_cast<double>(sysconf(_SC_CLK_TCK));
    constexpr double kClockError = 1;
    return started < static_cast<double>(header.start_time) / 1e9 + kClockError;
}

FileFaults read_recordings(const fs::path& blobs_path, RecordingSink& sink) {
    const auto live_path = fs::path(blobs_path).replace_extension(format::kLiveSuffix);
    const uint64_t blobs_size = size_or_zero(blobs_path);
    // An empty one is just being made, or its first table did not fit on the disk.
    const uint64_t live_size = size_or_zero(live_path);
    std::ifstream live = live_size > 0 ? open_unbuffered(live_path) : std::ifstream();
    std::ifstream blobs = open_unbuffered(blobs_path);
    if (!blobs) {
        return {.warnings = {
                    fmt::format("{} can't be read: {}.", blobs_path.string(), std::generic_category().message(errno))}};
    }
    OpenFiles files{.name = blobs_path,
                    .blobs = blobs,
                    .live = live.is_open() ? &live : nullptr,
                    .earlier_size = blobs_size,
                    .are_changing = [&] { return sizes_change(blobs_path, blobs_size, live_path, live_size); },
                    .is_running = runs_on_this_host};
    for (const format::LossMark& mark : format::kLossMarks) {
        if (std::error_code absent; fs::exists(fs::path(blobs_path).replace_extension(mark.suffix), absent))
            files.marked_errors.push_back(mark.error);
    }
    try {
        return read_recordings(files, sink);
    } catch (const NewerFormat& newer) {
        throw refusal_of(blobs_path, newer);
    }
}

std::vector<Header> read_headers(const fs::path& path) {
    std::ifstream file = open_unbuffered(path);
    std::vector<Header> headers;
    try {
        BlobIndex index(file);
        for (BlobIndex::Process* process : index.by_rank_and_start()) {
            if (process->header) headers.push_back(std::move(*process->header));
        }
    } catch (const NewerFormat& newer) {
        throw refusal_of(path, newer);
    }
    return headers;
}

}  // namespace strobo::records
