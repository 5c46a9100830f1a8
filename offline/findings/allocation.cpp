// Time in malloc, free, new and delete.

#include <fmt/core.h>
#include <algorithm>

#include "offline/findings/costly_code.h"
#include "offline/findings/rules.h"

namespace strobo::findings {
namespace {

/// An interpreter's allocations are beyond the user's reach, but glibc's trips to the kernel for them are not.
std::optional<Finding> allocation_by_interpreter(const Job& job) {
    constexpr double kTellingShare = 1.0 / 3;
    constexpr std::array kSystemCalls = {"brk", "sbrk", "mmap", "mmap64", "munmap", "mremap"};
    const CostlyCode code = costly_code(job, [&](const Crew&, const Lane&, const analysis::Charge& charge) {
        const Stack& stack = job.stacks[charge.node];
        return stack.library == profile::CodeKind::allocator && !stack.has_own_code ? 1 : 0;
    });
    double in_kernel = 0;
    for (const auto& [node, seconds] : code.by_node) {
        const bool is_glibc =
            job.profile.function_at(job.stacks[node].entry).module == job.profile.function_at(node).module;
        if (is_glibc && std::ranges::count(kSystemCalls, job.profile.function_at(node).name) > 0) in_kernel += seconds;
    }
    if (!code.is_notable(job) || in_kernel < kTellingShare * code.tally.value) return std::nullopt;
    return Finding{
        "allocation", code.saving, std::nullopt,
        fmt::format("{} in the allocator, which keeps returning memory to the kernel.", code.seconds_label()),
        "Set MALLOC_TRIM_THRESHOLD_ and MALLOC_MMAP_THRESHOLD_ to 1000000000, or reuse objects."};
}

}  // namespace

std::optional<Finding> allocation(const Job& job) {
    const CostlyCode code = costly_code(job, [&](const Crew&, const Lane&, const analysis::Charge& charge) {
        const Stack& stack = job.stacks[charge.node];
        return stack.library == profile::CodeKind::allocator && stack.has_own_code ? 1 : 0;
    });
    if (!code.is_notable(job)) return allocation_by_interpreter(job);
    const std::vector<Place> callers = code.callers(job);
    return Finding{"allocation", code.saving, first_of(callers),
                   fmt::format("{} in the allocator{}.", code.seconds_label(), from_callers(callers)),
                   "Allocate once, outside the loop, and reuse the memory."};
}

}  // namespace strobo::findings
