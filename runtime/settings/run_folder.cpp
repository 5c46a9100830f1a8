// A serial run is OUTPUT/run-DATE-TIME. A job's is OUTPUT/run-TAG-GENERATION: its ranks work the tag out from the job's
// identity without talking, and each claims its rank by creating a file. A rank whose file is there already belongs to
// a later run, and tries the next generation.

#include "runtime/settings/run_folder.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <cstring>

#include "runtime/format/schema.h"
#include "runtime/kernel/raw_call.h"
#include "runtime/settings/launchers.h"
#include "runtime/settings/words.h"

namespace strobo::settings {
namespace {

using Path = char[PATH_MAX];

constexpr uint64_t kBuckets = 256;
/// Neighbouring ranks and pids share a bucket, so that a small run makes few folders.
constexpr uint64_t kNeighbours = 256;
/// Left free in a path for the run's folder, a bucket and a file's name.
constexpr size_t kRoomBelowOutput = 200;

// These return 0 or an errno.

int make_folder(const char* path) noexcept { return static_cast<int>(-raw_call(SYS_mkdirat, AT_FDCWD, path, 0777)); }

/// Fails if the file exists, like O_EXCL, but takes none of the program's descriptors.
int make_file(const char* path) noexcept {
    return static_cast<int>(-raw_call(SYS_mknodat, AT_FDCWD, path, S_IFREG | 0666, 0));
}

/// Calls `make`, first making the folders above `path` if they are missing.
int make_with_parents(int (*make)(const char*) noexcept, char* path) noexcept {
    if (const int error = make(path); error != ENOENT) return error;
    const size_t slash = std::string_view(path).rfind('/');
    if (slash == 0 || slash == std::string_view::npos) return ENOENT;
    path[slash] = '\0';
    const int error = make_with_parents(make_folder, path);
    path[slash] = '/';
    return error == 0 || error == EEXIST ? make(path) : error;
}

std::optional<off_t> size_of(const char* path) noexcept {
    struct stat status {};
    if (raw_call(SYS_newfstatat, AT_FDCWD, path, &status, 0) != 0) return std::nullopt;
    return status.st_size;
}

timespec time_of_day() noexcept {
    timespec now{};
    raw_call(SYS_clock_gettime, CLOCK_REALTIME, &now);
    return now;
}

/// In UTC: reading the time zone would allocate.
Writer& write_date(Writer& words) noexcept {
    using namespace std::chrono;
    const sys_seconds now{seconds(time_of_day().tv_sec)};
    const year_month_day date(floor<days>(now));
    const hh_mm_ss time(now - floor<days>(now));
    words.number(static_cast<int>(date.year())).number(static_cast<unsigned>(date.month()), 2);
    words.number(static_cast<unsigned>(date.day()), 2).text("-").number(time.hours().count(), 2);
    return words.number(time.minutes().count(), 2).number(time.seconds().count(), 2);
}

/// Makes STEM, or else STEM-2, STEM-3 and so on.
int make_new_folder(std::string_view stem, Path& path) noexcept {
    for (uint64_t attempt = 1;; ++attempt) {
        Writer name(path);
        name.text(stem);
        if (attempt > 1) name.text("-").number(attempt);
        if (const int error = make_with_parents(make_folder, path); error != EEXIST) return error;
    }
}

Writer bucket_path(const RunFolder& run, uint64_t bucket, std::span<char> path) noexcept {
    return Writer(path).text(run.path).text("/").number(bucket % kBuckets, 2, 16).text("/");
}

void claim_path(const RunFolder& run, uint32_t rank, std::span<char> path) noexcept {
    bucket_path(run, rank / kNeighbours, path).text("rank").number(rank).text(format::kBlobsSuffix);
}

/// Sets `first` in the one rank that made the folder.
int join_job(std::string_view output, const JobIdentity& job, uint32_t rank, RunFolder& run, bool& first) noexcept {
    const auto name_generation = [&](uint64_t generation) {
        Writer path(run.path);
        path.text(output).text("/").text(format::kRunPrefix).number(job.hash >> 16, 12, 16);
        path.text("-").number(generation);
        return run.path;
    };
    // The ranks of one launch may each be at a different run of a script, so each takes its first free place. Where the
    // identity could also be an older launch's, a free place in an older generation is one that a rank never filled.
    uint64_t generation = 1;
    while (!job.unique && size_of(name_generation(generation + 1))) ++generation;
    for (;; ++generation) {
        const int error = make_with_parents(make_folder, name_generation(generation));
        if (error != 0 && error != EEXIST) return error;
        first = error == 0;
        Path claim;
        claim_path(run, rank, claim);
        if (const int refusal = make_with_parents(make_file, claim); refusal != EEXIST) return refusal;
    }
}

int start_serial_run(std::string_view output, RunFolder& run) noexcept {
    Path stem;
    Writer name(stem);
    return make_new_folder(write_date(name.text(output).text("/").text(format::kRunPrefix)).view(), run.path);
}

/// The ranks of a job may run different programs and start in different seconds, so only the job can name theirs.
int name_output(const Settings& settings, const JobIdentity* job, std::string_view program, Path& output) noexcept {
    constexpr size_t kLongestProgram = 40;
    Path stem;
    Writer name(stem);
    if (!settings.output.starts_with('/')) {
        if (const long size = raw_call(SYS_getcwd, output, sizeof(output)); size < 0) return static_cast<int>(-size);
        name.text(output).text(output[1] == '\0' ? "" : "/");
    }
    if (!settings.output.empty()) {
        name.text(settings.output);
    } else if (job != nullptr) {
        name.text("strobo-job").text(job->label[0] == '\0' ? "" : "-").text(job->label);
    } else {
        write_date(name.text("strobo-").name(base_name(program), kLongestProgram).text("-"));
    }
    if (name.view().size() + kRoomBelowOutput > PATH_MAX) return ENAMETOOLONG;
    if (settings.output.empty() && job == nullptr) return make_new_folder(name.view(), output);
    Writer(output).text(name.view());
    return 0;
}

void announce(std::string_view output) noexcept {
    char line[256];
    Writer words(line);
    words.text("strobo: writing the profile to ").text(base_name(output)).text("\n");
    raw_call(SYS_write, STDERR_FILENO, line, words.view().size());
}

Problem unwritable(std::string_view output, int error) noexcept {
    constexpr size_t kMostQuoted = 300;
    Problem problem;
    Writer words(problem.text);
    words.text("can't write the profile to ");
    if (output.empty()) {
        words.text("the current directory");
    } else {
        words.text("'").text({output.data(), std::min(output.size(), kMostQuoted)}).text("'");
    }
    words.text(": ").text(std::strerror(error)).text(". Choose another directory with -o or STROBO_OUTPUT.");
    return problem;
}

}  // namespace

bool inherited_run(char** environment, RunFolder& run) noexcept {
    std::string_view entry = variable(environment, kRunVariable);
    const auto pid = whole_number(take_field(entry, ':'));
    const auto cpu = whole_number(take_field(entry, ':'));
    if (!pid || !cpu || !entry.starts_with('/')) return false;
    run.opener_pid = static_cast<int>(*pid);
    run.opener_cpu = *cpu;
    return Writer(run.path).text(entry).fits();
}

Problem open_run(char** environment, const Settings& settings, std::string_view program, RunFolder& run) noexcept {
    const std::optional<uint32_t> rank = read_placement(environment).rank;
    JobIdentity job = identify_job(environment);
    job.hash = hash_of(settings.ranks, job.hash);
    Path output;
    bool first = true;
    int error = name_output(settings, rank ? &job : nullptr, program, output);
    if (error == 0) error = rank ? join_job(output, job, *rank, run, first) : start_serial_run(output, run);
    if (error != 0) return unwritable(settings.output, error);
    run.opener_pid = static_cast<int>(raw_call(SYS_getpid));
    if (first && settings.output.empty()) announce(output);
    return {};
}

void describe_run(const RunFolder& run, std::span<char, PATH_MAX + 64> entry) noexcept {
    Writer words(entry);
    words.text(kRunVariable).text("=").number(run.opener_pid).text(":").number(run.opener_cpu).text(":").text(run.path);
}

int create_process_file(const RunFolder& run, const Placement& placement, int pid,
                        std::span<char, PATH_MAX> path) noexcept {
    if (placement.rank && pid == run.opener_pid) {
        claim_path(run, *placement.rank, path);
        if (size_of(path.data()) == 0) return 0;
    }
    utsname system{};
    raw_call(SYS_uname, &system);
    const timespec now = time_of_day();
    // Time moves the bucket on too, since a process that execs again and again keeps its pid.
    const uint64_t bucket = hash_of(system.nodename) + static_cast<uint64_t>(pid) / kNeighbours + now.tv_sec / 4;
    for (uint64_t stamp = now.tv_sec * 1'000'000 + now.tv_nsec / 1000;; ++stamp) {
        Writer name = bucket_path(run, bucket, path);
        if (placement.rank) name.text("rank").number(*placement.rank).text("-");
        name.name(system.nodename, sizeof(system.nodename)).text("-").number(pid).text("-").number(stamp, 1, 16);
        if (!name.text(format::kBlobsSuffix).fits()) return ENAMETOOLONG;
        if (const int error = make_with_parents(make_file, path.data()); error != EEXIST) return error;
    }
}

}  // namespace strobo::settings
