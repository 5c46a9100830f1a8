#include "collector/sampling/spin_signs.h"

#include <algorithm>
#include <string_view>
#include <utility>

#include "collector/system/errand.h"
#include "collector/system/file.h"
#include "collector/system/memory.h"
#include "runtime/safe/format/schema.h"

namespace strobo::collector {
namespace {

bool has_shared_mapping(const FileAccess& access) noexcept {
    bool found = false;
    File(access, "/proc/thread-self/maps", O_RDONLY).find_line([&](std::string_view line) {
        take_field(line, ' ');
        const auto names = [&](std::string_view part) { return line.find(part) != std::string_view::npos; };
        // The collector's tables and events, and libc's list of character sets, are no way to another process.
        found = take_field(line, ' ').ends_with('s') && !names(format::kLiveSuffix) && !names("[perf_event]") &&
                !names("gconv-modules");
        return found;
    });
    return found;
}

#if defined(__x86_64__)
/// The bytes of rdtsc also occur across other instructions, so the shift that joins its two halves must follow.
bool reads_counter(std::string_view code) noexcept {
    constexpr size_t kMostBytesToShift = 24;
    for (const std::string_view reading : {"\x0f\x31", "\x0f\x01\xf9"}) {
        const size_t at = code.find(reading);
        const size_t shift = code.find("\x48\xc1\xe2\x20", at);
        if (shift != std::string_view::npos && shift - at <= kMostBytesToShift) return true;
    }
    return false;
}
#else
bool reads_counter(std::string_view code) noexcept {
    constexpr uint32_t kReadVirtualCount = 0xd53be040, kAnyRegister = 31;
    for (uint32_t instruction = 0; code.size() >= sizeof instruction; code.remove_prefix(sizeof instruction)) {
        std::memcpy(&instruction, code.data(), sizeof instruction);
        if ((instruction & ~kAnyRegister) == kReadVirtualCount) return true;
    }
    return false;
}
#endif

bool is_beside_counter_reading(uintptr_t pc) noexcept {
    // What the vDSO reads goes to the wrappers of the clocks, which can tell more.
    constexpr uintptr_t kVdsoBytes = 4 * kSmallestPage;
    if (pc - vdso_start < kVdsoBytes) return false;
    char code[96];
    return copy_if_readable(code, pc - sizeof code / 2, sizeof code) && reads_counter({code, sizeof code});
}

}  // namespace

void PollingSigns::note_usage(const rusage& usage) noexcept {
    constexpr Nanoseconds kWindow = 40 * kMillisecond;
    const Nanoseconds cpu = cpu_time_in(usage);
    if (cpu - cpu_ < kWindow) return;
    const Nanoseconds system_time = usage.ru_stime.tv_sec * kSecond + usage.ru_stime.tv_usec * kMicrosecond;
    const Nanoseconds used = cpu - std::exchange(cpu_, cpu);
    const Nanoseconds in_kernel = system_time - std::exchange(system_time_, system_time);
    // Page faults are system time too, but are no way to wait.
    const bool is_faulting = (usage.ru_minflt - std::exchange(faults_, usage.ru_minflt)) * 50 * kMicrosecond > used;
    // A window holds few ticks, so less is needed for going on than for starting.
    polls_kernel_ = !is_faulting && in_kernel * (polls_kernel_ ? 12 : 3) > used;
}

bool PollingSigns::may_spin_for_a_process(const OwnStack& context, Nanoseconds cpu) noexcept {
    if (!polls_kernel_ && !shares_memory_ && cpu >= next_look_) {
        next_look_ = cpu + std::clamp(cpu, 50 * kMillisecond, 16 * kSecond);
        with_file_access(context, -1, [&](const FileAccess& access) { shares_memory_ = has_shared_mapping(access); });
    }
    return polls_kernel_ || shares_memory_;
}

Nanoseconds CounterSpinSigns::on_tick(uintptr_t pc, Nanoseconds cpu) noexcept {
    // Libraries that time their waits read the counter too, but it is a small part of what they do.
    constexpr int kMostlyThere = 33, kHardlyThere = 5;
    if (level_ < kHardlyThere && cpu - last_look_ < std::min(cpu / 32, 40 * kMillisecond)) return 0;
    level_ = (7 * level_ + (is_beside_counter_reading(pc) ? 100 : 0)) / 8;
    held_ = (level_ < kHardlyThere ? 0 : held_) + cpu - std::exchange(last_look_, cpu);
    return level_ >= kMostlyThere ? std::exchange(held_, 0) : 0;
}

}  // namespace strobo::collector
