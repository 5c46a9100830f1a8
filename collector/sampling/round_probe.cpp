#include "collector/sampling/round_probe.h"

#include <algorithm>
#include <utility>

namespace strobo::collector {

void RoundProbe::look(const Registers& registers, AddressRange stack, Moment moment, Nanoseconds tick) noexcept {
    // A thread that keeps reading the time may hold just that in a word, and its PaceWatch sees its phases anyway.
    if (moment.clock_readings - std::exchange(clock_readings_, moment.clock_readings) > 1) return;
    if (watch_ == nullptr) watch_ = static_cast<RoundWatch*>(map_pages(sizeof(RoundWatch)));
    if (watch_ == nullptr) return;
    // The function that waits has returned, and may have left its deadline just below.
    constexpr uintptr_t kDeadBytes = 512;
    const uintptr_t start = registers.sp - kDeadBytes;
    RoundWatch::Sighting sighting{moment.now, moment.cpu, start};
    const auto general = general_registers_of(*pointer_to<const ucontext_t>(registers.context));
    std::memcpy(sighting.words.data(), general.data(), general.size());
    const std::span on_stack = std::span(sighting.words).subspan(RoundWatch::kRegisterWords);
    const size_t bytes = std::min(on_stack.size_bytes(), stack.end - start);
    // Past its end, a fiber's stack may be unreadable.
    if (!copy_if_readable(on_stack.data(), start, bytes)) std::ranges::fill(on_stack, 0);
    watch_->add(sighting, tick);
    doubtful_cpu_ = watch_->doubtful_cpu();
}

Nanoseconds RoundProbe::finish() noexcept {
    if (watch_ != nullptr) unmap_pages(std::exchange(watch_, nullptr), sizeof(RoundWatch));
    return std::exchange(doubtful_cpu_, 0);
}

}  // namespace strobo::collector
