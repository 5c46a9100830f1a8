#include "runtime/safe/perf/plan.h"

#include <sys/utsname.h>

#include <algorithm>
#include <charconv>

#include "runtime/safe/kernel/raw_call.h"
#include "runtime/safe/perf/access.h"
#include "runtime/safe/settings/words.h"

namespace strobo::perf {
namespace {

// A launcher can forward the variable to a node with another CPU, and a script can change the list.
uint64_t plan_key(std::string_view list) noexcept {
    utsname system{};
    raw_call(SYS_uname, &system);
    return settings::hash_of(list, settings::hash_of(system.nodename, settings::hash_of(STROBO_VERSION)));
}

/// Visits each number in turn, with its highest valid value. Stops at the first visit that returns false.
template <typename AnyPlan, typename Visit>
bool visit_plan(AnyPlan& plan, Visit visit) noexcept {
    bool good = visit(plan.column_count, format::kMaxEvents) && visit(plan.source_count, Plan::kMaxCounters) &&
                visit(plan.counter_count, Plan::kMaxCounters) && visit(plan.term_count, Plan::kMaxTerms) &&
                (plan.term_count == 0 || (plan.column_count > 0 && plan.source_count > 0));
    for (size_t index = 0; good && index < plan.source_count; ++index) {
        auto& source = plan.sources[index];
        good = visit(source.usage, static_cast<uint64_t>(Usage::switches)) && visit(source.partial, 1) &&
               visit(source.first_counter, plan.counter_count) &&
               visit(source.counter_count, std::min(CorePmus::kMost, plan.counter_count - source.first_counter));
    }
    for (size_t index = 0; good && index < plan.term_count; ++index) {
        auto& term = plan.terms[index];
        good = visit(term.column, plan.column_count - 1) && visit(term.source, plan.source_count - 1) &&
               visit(term.weight, UINT64_MAX);
    }
    for (size_t index = 0; good && index < plan.counter_count; ++index) {
        auto& [encoding, leader, overflows] = plan.counters[index];
        good = visit(encoding.type, UINT32_MAX) && visit(encoding.config, UINT64_MAX) &&
               visit(encoding.config1, UINT64_MAX) && visit(encoding.config2, UINT64_MAX) &&
               visit(encoding.modes, static_cast<uint64_t>(Modes::both)) && visit(encoding.precise, 3) &&
               visit(encoding.on_core, 1) && visit(leader, index) && visit(overflows, 1);
    }
    const auto visit_text = [&](auto* text, size_t longest) {
        for (size_t at = 0; good && (at == 0 || text[at - 1] != '\0'); ++at) {
            good = visit(text[at], at < longest ? UINT8_MAX : 0);
        }
    };
    for (size_t column = 0; good && column < plan.column_count; ++column) {
        visit_text(plan.names[column], Plan::kMaxNameLength);
    }
    visit_text(plan.note, Plan::kMaxNoteLength);
    return good;
}

}  // namespace

size_t write_plan(const Plan& plan, std::string_view list, std::span<char, Plan::kMaxTextLength> text) noexcept {
    char* next = text.data();
    char* const end = next + text.size() - 1;
    const auto put = [&]<typename Number>(const Number& number, uint64_t) {
        const uint64_t bits = static_cast<uint64_t>(number) & (UINT64_MAX >> (64 - 8 * sizeof(Number)));
        next = std::to_chars(next, end, bits, 16).ptr;
        if (next != end) *next++ = '.';
        return true;
    };
    put(plan_key(list), 0);
    visit_plan(plan, put);
    return static_cast<size_t>(next - text.data());
}

bool read_plan(std::string_view text, std::string_view list, Plan& plan) noexcept {
    const char* next = text.data();
    const char* const end = next + text.size();
    const auto take = [&]<typename Number>(Number& number, uint64_t highest) {
        uint64_t bits = 0;
        const auto [stop, error] = std::from_chars(next, end, bits, 16);
        if (error != std::errc() || stop == end || *stop != '.' || bits > highest) return false;
        next = stop + 1;
        number = static_cast<Number>(bits);
        return true;
    };
    uint64_t key = 0;
    return take(key, UINT64_MAX) && key == plan_key(list) && visit_plan(plan, take) && next == end;
}

}  // namespace strobo::perf
