#include "collector/sampling/round_probe.h"

#include <algorithm>
#include <utility>

#include "collector/python/interpreter.h"
#include "collector/system/own_memory.h"

namespace strobo::collector {

void RoundProbe::look(const Registers& registers, AddressRange stack, Moment moment, Nanoseconds tick) noexcept {
    // A thread that keeps reading the time may hold just that in a word, and its PaceWatch sees its phases anyway.
    const long readings = moment.clock_readings - std::exchange(clock_readings_, moment.clock_readings);
    if (readings > 0) last_reading_seen_ = moment.now;
    if (readings > 1) return;
    last_look_ = moment.cpu;
    if (watches_ == nullptr) watches_ = static_cast<Watches*>(map_pages(sizeof(Watches)));
    if (watches_ == nullptr) return;
    // The function that waits has returned, and may have left its deadline just below.
    constexpr uintptr_t kDeadBytes = 512;
    const uintptr_t start = registers.sp - kDeadBytes;
    RoundWatch::Sighting sighting{moment.now, moment.cpu, start};
    const auto general = general_registers_of(*pointer_to<const ucontext_t>(registers.context));
    std::memcpy(sighting.words.data(), general.data(), general.size());
    const std::span on_stack = std::span(sighting.words).subspan(RoundWatch::kFirstStackWord);
    const size_t bytes = std::min(on_stack.size_bytes(), stack.end - start);
    // Past its end, a fiber's stack may be unreadable.
    if (!copy_if_readable(on_stack.data(), start, bytes)) std::ranges::fill(on_stack, 0);
    add_variables(sighting, moment);
    watches_->rounds.add(sighting, tick);
    doubtful_cpu_ = std::max(watches_->rounds.doubtful_cpu(), watches_->on_unseen_clock);
}

void RoundProbe::add_variables(RoundWatch::Sighting& sighting, Moment moment) noexcept {
    // An interpreter that can be unloaded is not safe to call from here.
    const python::Interpreter* python = python::interpreter;
    const uintptr_t state = python != nullptr && python->is_permanent ? python->thread_state() : 0;
    if (state == 0) return;
    python::SteadyVariables& variables = watches_->variables;
    static_assert(python::SteadyVariables::kMost == RoundWatch::kVariableWords);
    std::ranges::copy(variables.read(python->layout, state, {moment.now, moment.cpu}),
                      &sighting.words[RoundWatch::kRegisterWords]);
    sighting.variable_delay = variables.delay();

    // A thread that keeps reading a clock past the wrappers, as through ctypes, can pace itself in any way.
    if (!variables.has_the_time() || moment.now - last_reading_seen_ < variables.delay()) return;
    const Nanoseconds since = moment.cpu - std::exchange(watches_->unseen_clock_until, moment.cpu);
    watches_->on_unseen_clock += std::min(since, variables.delay());
}

Nanoseconds RoundProbe::take_finding() noexcept {
    constexpr Nanoseconds kWorthTelling = 80 * kMillisecond;
    const Nanoseconds found = std::exchange(doubtful_cpu_, 0);
    if (found == 0) return 0;
    taken_ = std::min(taken_, found);
    return found - taken_ >= kWorthTelling ? found - std::exchange(taken_, found) : 0;
}

bool RoundProbe::is_due_beside_audit(Nanoseconds cpu) const noexcept {
    const bool has_found =
        watches_ != nullptr && (watches_->rounds.follows_a_line() || cpu < watches_->unseen_clock_until + kSecond / 10);
    // A look takes longer than a sample does.
    return cpu - last_look_ >= (has_found ? 7 : 27) * kMillisecond;
}

void RoundProbe::release() noexcept {
    if (watches_ != nullptr) unmap_pages(std::exchange(watches_, nullptr), sizeof(Watches));
}

}  // namespace strobo::collector
