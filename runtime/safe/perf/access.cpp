#include "runtime/safe/perf/access.h"

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "runtime/safe/kernel/raw_call.h"

namespace strobo::perf {
namespace {

std::optional<long> number_at(int folder, const char* path) noexcept {
    const long file = raw_call(SYS_openat, folder, path, O_RDONLY | O_CLOEXEC);
    if (file < 0) return std::nullopt;
    char text[32] = "";
    const long length = raw_call(SYS_read, file, text, sizeof text);
    raw_call(SYS_close, file);
    long number = 0;
    if (length <= 0 || std::from_chars(text, text + length, number).ec != std::errc()) return std::nullopt;
    return number;
}

void add_core_pmu(CorePmus& found, int devices, const char* name) noexcept {
    char path[NAME_MAX + sizeof "/type"];
    std::snprintf(path, sizeof path, "%s/type", name);
    const std::optional<long> type = number_at(devices, path);
    if (!type || found.count == CorePmus::kMost) return;
    uint32_t* end = found.types + found.count++;
    *end = static_cast<uint32_t>(*type);
    std::rotate(std::upper_bound(found.types, end, *end), end, end + 1);
}

/// Each process looks for core PMUs as it starts, and a lookup in sysfs is slow.
bool may_be_core_pmu(std::string_view name) noexcept {
    constexpr std::string_view kOthers[] = {".",        "breakpoint", "kprobe",  "msr",   "power",
                                            "software", "tracepoint", "uncore_", "uprobe"};
    return std::ranges::none_of(kOthers, [&](std::string_view start) { return name.starts_with(start); });
}

// Apart from x86's "cpu", a core PMU is one that lists its CPUs in a file named "cpus".
void add_listed_pmus(CorePmus& found, int devices) noexcept {
    alignas(dirent64) char entries[2048];
    for (long size = 0; (size = raw_call(SYS_getdents64, devices, entries, sizeof entries)) > 0;) {
        for (long at = 0; at < size;) {
            const auto* entry = reinterpret_cast<const dirent64*>(entries + at);
            at += entry->d_reclen;
            if (!may_be_core_pmu(entry->d_name)) continue;
            char path[NAME_MAX + sizeof "/cpus"];
            std::snprintf(path, sizeof path, "%s/cpus", entry->d_name);
            if (raw_call(SYS_faccessat, devices, path, F_OK) == 0) add_core_pmu(found, devices, entry->d_name);
        }
    }
}

Refusal explain_denial(int error, Modes modes, bool node_wide) noexcept {
    using Cause = Refusal::Cause;
    const long paranoid = read_number("/proc/sys/kernel/perf_event_paranoid").value_or(-1);
    // The kernel's own checks answer EACCES. A system call filter answers EPERM or ENOSYS, whatever is asked.
    if (error == EACCES || perf_event_error() == 0) {
        if (node_wide && paranoid > 0) {
            return {Cause::paranoid, "kernel.perf_event_paranoid forbids counting whole CPUs",
                    "an administrator can run 'sysctl kernel.perf_event_paranoid=0', or grant CAP_PERFMON"};
        }
        if (modes != Modes::user && paranoid > 1) {
            return {Cause::paranoid, "kernel.perf_event_paranoid forbids counting in kernel mode",
                    "an administrator can run 'sysctl kernel.perf_event_paranoid=1', or grant CAP_PERFMON"};
        }
        if (paranoid > 2) {
            return {Cause::paranoid, "kernel.perf_event_paranoid forbids all counting",
                    "an administrator can run 'sysctl kernel.perf_event_paranoid=2'"};
        }
    }
    return {Cause::filter, "a container's filter or a security policy blocks perf_event_open",
            "allow that call, as 'docker run --cap-add PERFMON' does"};
}

}  // namespace

const char* sysfs_root() noexcept {
    const char* root = secure_getenv("STROBO_SYSFS");
    return root != nullptr && root[0] != '\0' ? root : "/sys";
}

std::optional<long> read_number(const char* path) noexcept { return number_at(AT_FDCWD, path); }

CorePmus core_pmus(const char* sysfs) noexcept {
    CorePmus found{};
    char path[512];
    std::snprintf(path, sizeof path, "%s/bus/event_source/devices", sysfs);
    const auto devices = static_cast<int>(raw_call(SYS_openat, AT_FDCWD, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    if (devices < 0) return found;
    add_core_pmu(found, devices, "cpu");
    if (found.count == 0) add_listed_pmus(found, devices);
    raw_call(SYS_close, devices);
    return found;
}

int perf_event_error() noexcept {
    // The kernel rejects this frequency after its permission checks, and before any costly work.
    perf_event_attr attributes = attributes_for(software_event(PERF_COUNT_SW_DUMMY));
    attributes.freq = 1;
    attributes.sample_freq = UINT64_MAX;
    const int result = open_event(attributes);
    if (result >= 0) raw_call(SYS_close, result);
    return result >= 0 || result == -EINVAL ? 0 : -result;
}

bool user_reads_allowed() noexcept { return read_number("/proc/sys/kernel/perf_user_access").value_or(1) != 0; }

Refusal explain_refusal(int error, const Encoding& encoding, Modes usual, bool node_wide) noexcept {
    using Cause = Refusal::Cause;
    if (encoding.on_core && core_pmus().count == 0) return kNoPmu;
    switch (error) {
        case EACCES:
        case EPERM:
        case ENOSYS:
            return explain_denial(error, encoding.modes == Modes::unspecified ? usual : encoding.modes, node_wide);
        case EMFILE:
        case ENFILE:
            return {Cause::resources, "there are no file descriptors left", "raise 'ulimit -n'"};
        case EBUSY:
        case ENOMEM:
        case ENOSPC:
            return {Cause::resources, "the PMU is taken or out of room", "stop the other tool that is counting"};
        default:
            return {Cause::no_such_event, "this CPU has no such event", "'strobo events' lists those that it has"};
    }
}

}  // namespace strobo::perf
