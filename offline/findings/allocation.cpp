// Time in malloc, free, new and delete.

#include <fmt/core.h>

#include "offline/findings/costly_code.h"
#include "offline/findings/rules.h"

namespace strobo::findings {

std::optional<Finding> allocation(const Job& job) {
    // What an interpreter allocates for itself is beyond the user's reach.
    const CostlyCode code = costly_code(job, [&](const Crew&, const Lane&, const analysis::Charge& charge) {
        const Stack& stack = job.stacks[charge.node];
        return stack.library == profile::CodeKind::allocator && stack.has_own_code ? 1 : 0;
    });
    if (!code.is_notable(job)) return std::nullopt;
    const std::vector<Place> callers = code.callers(job);
    return Finding{"allocation", code.saving, first_of(callers),
                   fmt::format("{} in the allocator{}.", code.seconds_label(), from_callers(callers)),
                   "Allocate once, outside the loop, and reuse the memory."};
}

}  // namespace strobo::findings
