// What the memory section needs besides the cube of resident memory.

#include <nlohmann/json.hpp>

#include "offline/analysis/amounts.h"
#include "offline/analysis/memory.h"
#include "offline/export/page/page_data.h"

namespace strobo::exports::page {

Json memory_data(const Context& context) {
    constexpr double kLittle = 16 << 20;
    const auto memory = analysis::summarise_memory(context.selection);
    const bool was_asked_for = analysis::metric_of(context.profile, analysis::Amount::held_bytes).has_value();
    if (!memory || (memory->largest.peak < kLittle && !was_asked_for)) return nullptr;
    const auto limit = analysis::memory_limit_of(context.profile, memory->largest.process);
    if (!limit) return {{"limit", nullptr}};
    const bool is_shared = limit->is_shared && memory->ranks;
    return {{"limit", {{"bytes", limit->bytes}, {"label", limit->label() + (is_shared ? ", for all its ranks" : "")}}}};
}

}  // namespace strobo::exports::page
