// A serial run is OUTPUT/run-DATE-TIME. A job's is OUTPUT/run-TAG-GENERATION: its ranks work the tag out from the job's
// identity without talking, and each claims its rank in its host's list. A rank that is listed already belongs to a
// later run, and tries the next generation.

#include "runtime/safe/settings/run_folder.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <chrono>
#include <cstring>

#include "runtime/safe/format/schema.h"
#include "runtime/safe/kernel/raw_call.h"
#include "runtime/safe/settings/launchers.h"
#include "runtime/safe/settings/rank_claims.h"
#include "runtime/safe/settings/words.h"

namespace strobo::settings {
namespace {

using Path = char[PATH_MAX];

constexpr uint64_t kBuckets = 256;
/// Left free in a path for the run's folder, a bucket and a file's name.
constexpr size_t kRoomBelowOutput = 200;

// These return 0 or an errno.

int make_folder(const char* path) noexcept { return static_cast<int>(-raw_call(SYS_mkdirat, AT_FDCWD, path, 0777)); }

/// First makes the folders above `path` if they are missing.
int make_with_parents(char* path) noexcept {
    if (const int error = make_folder(path); error != ENOENT) return error;
    const size_t slash = std::string_view(path).rfind('/');
    if (slash == 0 || slash == std::string_view::npos) return ENOENT;
    path[slash] = '\0';
    const int error = make_with_parents(path);
    path[slash] = '/';
    return error == 0 || error == EEXIST ? make_folder(path) : error;
}

std::optional<time_t> time_of_change(const char* path) noexcept {
    struct stat status {};
    if (raw_call(SYS_newfstatat, AT_FDCWD, path, &status, 0) != 0) return std::nullopt;
    return status.st_mtime;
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
        if (const int error = make_with_parents(path); error != EEXIST) return error;
    }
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
    while (!job.unique && time_of_change(name_generation(generation + 1))) ++generation;
    for (;; ++generation) {
        const int error = make_with_parents(name_generation(generation));
        if (error != 0 && error != EEXIST) return error;
        first = error == 0;
        // An older launch may have had this rank on another host. Asking every host is too slow for the usual case.
        constexpr time_t kSameLaunch = 10;
        const bool may_be_older =
            !job.unique && time_of_day().tv_sec - time_of_change(run.path).value_or(0) > kSameLaunch;
        if (may_be_older && is_claimed_on_any_host(run, rank)) continue;
        if (const int refusal = claim_rank(run, rank); refusal != EEXIST) return refusal;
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

/// In the order in which the variable has them, before the path.
template <typename Run>
auto numbers_of(Run& run) noexcept {
    return std::array{&run.opener.pid,
                      &run.opener.cpu,
                      &run.opener.children_cpu,
                      &run.hand_over.pid,
                      &run.hand_over.collector_cpu,
                      &run.hand_over.minor_faults,
                      &run.hand_over.major_faults,
                      &run.hand_over.switches,
                      &run.hand_over.launch_time};
}

}  // namespace

Opener opener_from_now() noexcept {
    rusage children{};
    raw_call(SYS_getrusage, RUSAGE_CHILDREN, &children);
    const auto nanoseconds = [](timeval time) { return (time.tv_sec * 1'000'000 + time.tv_usec) * 1000; };
    return {raw_call(SYS_getpid), 0, nanoseconds(children.ru_utime) + nanoseconds(children.ru_stime)};
}

bool inherited_run(char** environment, RunFolder& run) noexcept {
    std::string_view entry = variable(environment, kRunVariable);
    for (int64_t* number : numbers_of(run)) {
        const auto value = whole_number(take_field(entry, ':'));
        if (!value) return false;
        *number = static_cast<int64_t>(*value);
    }
    return entry.starts_with('/') && Writer(run.path).text(entry).fits();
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
    run.opener = opener_from_now();
    run.hand_over = {};
    if (first && settings.output.empty()) announce(output);
    return {};
}

void describe_run(const RunFolder& run, RunEntry& entry) noexcept {
    Writer words(entry);
    words.text(kRunVariable).text("=");
    for (const int64_t* number : numbers_of(run)) words.number(*number).text(":");
    words.text(run.path);
}

void host_file_stem(const RunFolder& run, std::span<char, PATH_MAX> stem) noexcept {
    utsname system{};
    raw_call(SYS_uname, &system);
    // Hosts can share a name, and appending is safe only among the processes of one kernel.
    char boot[9] = "";
    if (const long file = raw_call(SYS_openat, AT_FDCWD, "/proc/sys/kernel/random/boot_id", O_RDONLY | O_CLOEXEC);
        file >= 0) {
        raw_call(SYS_read, file, boot, sizeof boot - 1);
        raw_call(SYS_close, file);
    }
    Writer name(stem);
    name.text(run.path).text("/").number(hash_of(system.nodename) % kBuckets, 2, 16).text("/");
    name.name(system.nodename, sizeof system.nodename).text("-").name(boot, sizeof boot);
    name.text("-").number(raw_call(SYS_geteuid));
}

long open_host_file(std::string_view stem, std::string_view suffix, int flags, bool makes_folders) noexcept {
    Path path;
    if (!Writer(path).text(stem).text(suffix).fits()) return -ENAMETOOLONG;
    const auto open = [&] {
        return raw_call(SYS_openat, AT_FDCWD, path, flags | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666);
    };
    if (const long file = open(); file != -ENOENT || !makes_folders) return file;
    const size_t slash = stem.rfind('/');
    path[slash] = '\0';
    const int error = make_with_parents(path);
    path[slash] = '/';
    return error == 0 || error == EEXIST ? open() : -error;
}

}  // namespace strobo::settings
