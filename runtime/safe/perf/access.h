#pragma once
// What this machine and this user can count, and why not more. For start-up: these functions open files.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "runtime/safe/perf/encoding.h"

namespace strobo::perf {

/// "/sys", or what STROBO_SYSFS names: a copy of another machine's tree.
const char* sysfs_root() noexcept;

/// The number that a file such as /proc/sys/kernel/perf_event_paranoid starts with.
std::optional<long> read_number(const char* path) noexcept;

/// The perf types of the CPU's own PMUs: none in most virtual machines, and several on a hybrid CPU.
struct CorePmus {
    static constexpr size_t kMost = 4;
    uint32_t types[kMost];
    size_t count;

    [[nodiscard]] std::span<const uint32_t> all() const noexcept { return {types, count}; }
};

CorePmus core_pmus(const char* sysfs = sysfs_root()) noexcept;

/// 0 if this process may open perf events, and otherwise the errno. It opens none, so it takes no time.
int perf_event_error() noexcept;

/// False where a setting turns user-space reads off without the mapped page saying so, as on Arm.
bool user_reads_allowed() noexcept;

struct Refusal {
    enum class Cause : uint8_t { no_pmu, paranoid, filter, no_such_event, resources };
    Cause cause;
    const char* reason;  ///< Such as "this machine has no PMU".
    const char* remedy;  ///< What the user or an administrator would change.
};

constexpr Refusal kNoPmu{Refusal::Cause::no_pmu, "this machine has no PMU",
                         "use a physical machine or turn on the hypervisor's virtual PMU"};

/// Why opening `encoding` in those modes failed with `error`. `node_wide` is for an event opened on a CPU.
Refusal explain_refusal(int error, const Encoding& encoding, Modes usual = Modes::user,
                        bool node_wide = false) noexcept;

}  // namespace strobo::perf
