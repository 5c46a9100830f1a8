#include "collector/sampling/spin_signs.h"

#include <algorithm>
#include <atomic>
#include <string_view>
#include <utility>

#include "collector/sampled_counts/process_plan.h"
#include "collector/store/program_records.h"
#include "collector/system/errand.h"
#include "collector/system/file.h"
#include "collector/system/memory.h"
#include "runtime/safe/format/schema.h"

namespace strobo::collector {
namespace {

constexpr Nanoseconds kWorthALook = 20 * kMillisecond;
constinit std::atomic<Nanoseconds> next_look{kWorthALook};
constinit std::atomic<Sharing> widest_sharing{Sharing::nobody};

/// The hashes of the paths that have been recorded. Any further ones are recorded at each look.
alignas(kLargeGlobal) std::atomic<uint64_t> recorded_paths[1024];
std::atomic<size_t> recorded_count;

void record_once(std::string_view path) noexcept {
    const uint64_t hash = settings::hash_of(path);
    const std::span known(recorded_paths, std::min(recorded_count.load(), std::size(recorded_paths)));
    if (std::find(known.begin(), known.end(), hash) != known.end()) return;
    if (const size_t place = recorded_count++; place < std::size(recorded_paths)) recorded_paths[place] = hash;
    record_loaded_code(path);
}

/// `line` of /proc/PID/maps is a shared mapping's.
Sharing sharing_of(std::string_view line) noexcept {
    const auto names = [&](std::string_view part) { return line.find(part) != std::string_view::npos; };
    // The collector's tables and events, and the caches of character sets and fonts, are no way to another process.
    if (names(format::kLiveSuffix) || names("[perf_event]") || names("gconv-modules") || names("/fontconfig/"))
        return Sharing::nobody;
    // Anonymous memory goes by the first name. A GPU works for the process itself.
    return names("/dev/zero") || names("/dev/nvidia") || names("/dev/dri/") || names("/dev/kfd") ? Sharing::relatives
                                                                                                 : Sharing::anybody;
}

void look_at_mappings(const FileAccess& access) noexcept {
    File(access, "/proc/thread-self/maps", O_RDONLY).find_line([](std::string_view line) {
        take_field(line, ' ');
        const std::string_view rights = take_field(line, ' ');
        if (rights.ends_with('s')) widest_sharing = std::max(widest_sharing.load(), sharing_of(line));
        line.remove_prefix(std::min(line.find('/'), line.size()));
        if (rights.ends_with("xp") && !line.empty() && !process_plan.perf_event_allowed) record_once(line);
        return false;
    });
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

Sharing watch_mappings(const OwnStack& context, Nanoseconds cpu) noexcept {
    const bool has_seen_enough = widest_sharing != Sharing::nobody && process_plan.perf_event_allowed;
    if (!has_seen_enough && cpu >= next_look) {
        next_look = cpu + std::clamp(cpu, 50 * kMillisecond, 16 * kSecond);
        with_file_access(context, -1, look_at_mappings);
    }
    return widest_sharing;
}

void record_last_loaded_code(const FileAccess& access) noexcept {
    if (recorded_count > 0) look_at_mappings(access);
}

void forget_mappings_after_fork() noexcept {
    next_look = kWorthALook;
    recorded_count = 0;
}

}  // namespace strobo::collector
