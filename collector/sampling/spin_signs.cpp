#include "collector/sampling/spin_signs.h"

#include <algorithm>
#include <atomic>
#include <string_view>
#include <utility>

#include "collector/system/errand.h"
#include "collector/system/file.h"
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

bool shares_memory(const OwnStack& context, Nanoseconds cpu) noexcept {
    constexpr Nanoseconds kWorthALook = 20 * kMillisecond;
    static constinit std::atomic<bool> is_found{false};
    static constinit std::atomic<Nanoseconds> next_look{kWorthALook};
    if (!is_found && cpu >= next_look) {
        next_look = cpu + std::clamp(cpu, 50 * kMillisecond, 16 * kSecond);
        with_file_access(context, -1, [&](const FileAccess& access) {
            if (has_shared_mapping(access)) is_found = true;
        });
    }
    return is_found;
}

}  // namespace strobo::collector
