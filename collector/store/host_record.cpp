#include "collector/store/host_record.h"

#include <bit>

#include "collector/system/file.h"
#include "collector/system/vector_width.h"
#include "runtime/safe/format/schema.h"

namespace strobo::collector {
namespace {

using format::ProcessField;
using CgroupPath = Text<1024>;

constexpr size_t kLongestValue = 255;
using ValueBuffer = char[kLongestValue + 1];

/// Empty if it is too long, since a part of a list would be wrong.
std::string_view value_in(const FileAccess& access, const char* path, ValueBuffer& buffer) noexcept {
    const std::string_view text = File(access, path, O_RDONLY).read_at(0, buffer);
    return text.size() > kLongestValue ? std::string_view() : settings::trimmed(text);
}

bool encode_file(const FileAccess& access, const char* path, ProcessField field, format::Message& message) noexcept {
    ValueBuffer buffer;
    const std::string_view value = value_in(access, path, buffer);
    if (!value.empty()) message.text(field, value);
    return !value.empty();
}

void encode_cores(const FileAccess& access, format::Message& message) noexcept {
    constexpr int kMostCores = 4;
    uint64_t mask[128] = {};
    raw_call(SYS_sched_getaffinity, 0, sizeof mask, mask);
    int cores = 0;
    for (size_t word = 0; word < std::size(mask); ++word) {
        for (uint64_t bits = mask[word]; bits != 0 && cores++ < kMostCores; bits &= bits - 1) {
            const Text<128> path("/sys/devices/system/cpu/cpu", 64 * word + std::countr_zero(bits),
                                 "/topology/thread_siblings_list");
            encode_file(access, path.c_str(), ProcessField::core, message);
        }
    }
}

/// The folder of the process's cgroup for that controller: in the controller's own hierarchy, or else in the unified
/// one.
CgroupPath cgroup_folder(std::string_view listing, std::string_view controller) noexcept {
    CgroupPath folder("");
    while (!listing.empty()) {
        std::string_view line = take_field(listing, '\n');
        take_field(line, ':');
        const std::string_view controllers = take_field(line, ':');
        if (controllers.empty()) folder = CgroupPath("/sys/fs/cgroup", line);
        for (std::string_view rest = controllers; !rest.empty();) {
            if (take_field(rest, ',') == controller) return CgroupPath("/sys/fs/cgroup/", controllers, line);
        }
    }
    return folder;
}

/// Calls `visit` with the folder and each one above it, until it returns true. Limits are often set higher up, and a
/// container sees its own cgroup at the top.
template <typename Visit>
void climb_cgroups(const CgroupPath& start, Visit visit) noexcept {
    for (std::string_view folder = start.view(); folder.starts_with("/sys/fs/cgroup") && !visit(folder);)
        folder = folder_of(folder);
}

/// In thousandths of a CPU; 0 for none.
uint64_t quota_in(const FileAccess& access, std::string_view folder) noexcept {
    ValueBuffer buffer;
    std::string_view limit = value_in(access, CgroupPath(folder, "/cpu.max").c_str(), buffer);
    const bool is_unified = !limit.empty();
    if (!is_unified) limit = value_in(access, CgroupPath(folder, "/cpu.cfs_quota_us").c_str(), buffer);
    const uint64_t quota = number_in(take_field(limit, ' '));
    if (quota == 0) return 0;
    if (!is_unified) limit = value_in(access, CgroupPath(folder, "/cpu.cfs_period_us").c_str(), buffer);
    return number_in(limit) != 0 ? quota * 1000 / number_in(limit) : 0;
}

/// In bytes; 0 for none. Past memory.high the kernel slows a process down until it has made room.
uint64_t memory_limit_in(const FileAccess& access, std::string_view folder) noexcept {
    ValueBuffer buffer;
    const std::string_view hard = value_in(access, CgroupPath(folder, "/memory.max").c_str(), buffer);
    if (hard.empty()) return number_in(value_in(access, CgroupPath(folder, "/memory.limit_in_bytes").c_str(), buffer));
    const uint64_t most = number_in(hard);
    const uint64_t high = number_in(value_in(access, CgroupPath(folder, "/memory.high").c_str(), buffer));
    return most != 0 && high != 0 ? std::min(most, high) : most + high;
}

void encode_memory(const FileAccess& access, std::string_view listing, format::Message& message) noexcept {
    // A service's seccomp filter may kill for sysinfo.
    char buffer[64];
    std::string_view first_line = File(access, "/proc/meminfo", O_RDONLY).read_at(0, buffer);
    if (take_field(first_line, ':') != "MemTotal") return;
    uint64_t least = number_in(first_line) * 1024;
    message.number(ProcessField::host_memory, least);
    CgroupPath limiting("");
    climb_cgroups(cgroup_folder(listing, "memory"), [&](std::string_view folder) {
        // Of equal limits the outer one counts, since more processes share it.
        if (const uint64_t limit = memory_limit_in(access, folder); limit != 0 && limit <= least) {
            least = limit;
            limiting = CgroupPath(folder);
        }
        return false;
    });
    if (limiting.view().empty()) return;
    message.number(ProcessField::memory_limit, least);
    message.number(ProcessField::memory_cgroup, status_of(access, limiting.c_str()).st_ino);
}

void encode_cgroup(const FileAccess& access, format::Message& message) noexcept {
    char buffer[4096];
    const std::string_view listing = File(access, "/proc/self/cgroup", O_RDONLY).read_at(0, buffer);
    climb_cgroups(cgroup_folder(listing, "cpuset"), [&](std::string_view folder) {
        return encode_file(access, CgroupPath(folder, "/cpuset.cpus.effective").c_str(), ProcessField::cpuset,
                           message) ||
               encode_file(access, CgroupPath(folder, "/cpuset.effective_cpus").c_str(), ProcessField::cpuset, message);
    });
    uint64_t least = UINT64_MAX;
    climb_cgroups(cgroup_folder(listing, "cpu"), [&](std::string_view folder) {
        if (const uint64_t quota = quota_in(access, folder)) least = std::min(least, quota);
        return false;
    });
    if (least != UINT64_MAX) message.number(ProcessField::cpu_quota, least);
    encode_memory(access, listing, message);
}

}  // namespace

void encode_host(const FileAccess& access, format::Message& message) noexcept {
    encode_file(access, "/sys/devices/system/cpu/online", ProcessField::online_cpus, message);
    message.number(ProcessField::vector_bits, widest_vector_bits());
    encode_cores(access, message);
    encode_cgroup(access, message);
}

void encode_variables(char** environment, format::Message& message) noexcept {
    for (const std::string_view name : format::kRecordedVariables) {
        const std::string_view value = settings::variable(environment, name);
        if (!value.empty() && value.size() <= kLongestValue)
            message.text(ProcessField::variable, Text<2 * kLongestValue>(name, "=", value).view());
    }
}

}  // namespace strobo::collector
