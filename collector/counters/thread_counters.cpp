#include "collector/counters/thread_counters.h"

namespace strobo::collector {
namespace {

constexpr std::string_view kNames[] = {"page-faults", "context-switches"};

int64_t usage_of(size_t event, const rusage& usage) noexcept {
    return event == 0 ? usage.ru_minflt + usage.ru_majflt : usage.ru_nvcsw + usage.ru_nivcsw;
}

}  // namespace

settings::Problem plan_events(char**, const settings::Settings&) noexcept { return {}; }
std::span<const std::string_view> event_names() noexcept { return kNames; }
std::string_view missing_events_note() noexcept { return {}; }

void ThreadCounters::start(int, const rusage& usage) noexcept {
    for (size_t event = 0; event < std::size(kNames); ++event) totals_[event] = {0, format::event_counted, 1'000'000};
    skip_own(usage);
}

void ThreadCounters::open_defaults() noexcept {}

void ThreadCounters::update(const rusage& usage, uint64_t) noexcept {
    for (size_t event = 0; event < std::size(kNames); ++event) {
        totals_[event].count += usage_of(event, usage) - last_usage_[event];
    }
    skip_own(usage);
}

void ThreadCounters::update_from_outside(const rusage* usage, uint64_t cpu) noexcept {
    if (usage != nullptr) update(*usage, cpu);
}

void ThreadCounters::skip_own(const rusage& usage) noexcept {
    for (size_t event = 0; event < std::size(kNames); ++event) last_usage_[event] = usage_of(event, usage);
}

void ThreadCounters::skip_all(const rusage& usage, uint64_t) noexcept { skip_own(usage); }
bool ThreadCounters::next_overflow(Overflow&) noexcept { return false; }
std::span<const EventTotal> ThreadCounters::totals() const noexcept { return {totals_, std::size(kNames)}; }
void ThreadCounters::close() noexcept { *this = {}; }
void ThreadCounters::forget_after_fork() noexcept { close(); }

}  // namespace strobo::collector
