#pragma once
// An event as the kernel knows it. This folder needs libc alone and allocates nothing. All of it is signal-safe and
// leaves errno alone, unless it says otherwise.

#include <linux/perf_event.h>

#include <cstdint>

namespace strobo::perf {

/// The privilege levels in which an event counts.
enum class Modes : uint8_t { unspecified, user, kernel, both };

struct Encoding {
    uint32_t type = 0;
    uint64_t config = 0, config1 = 0, config2 = 0;
    Modes modes = Modes::unspecified;  ///< Unless the name or the nature of the event settles it.
    uint8_t precise = 0;               ///< perf's `:p`, `:pp` and `:ppp`.
    bool on_core = false;              ///< It takes one of the CPU's own counters.

    bool operator==(const Encoding&) const = default;
};

constexpr Encoding software_event(perf_sw_ids id) noexcept { return {.type = PERF_TYPE_SOFTWARE, .config = id}; }
constexpr Encoding hardware_event(perf_hw_id id) noexcept {
    return {.type = PERF_TYPE_HARDWARE, .config = id, .on_core = true};
}

/// A generic or raw event of the core, aimed at one PMU of a hybrid CPU.
constexpr Encoding aimed_at(Encoding encoding, uint32_t pmu_type) noexcept {
    if (encoding.type == PERF_TYPE_HARDWARE || encoding.type == PERF_TYPE_HW_CACHE) {
        encoding.config |= uint64_t{pmu_type} << 32;
    } else {
        encoding.type = pmu_type;
    }
    return encoding;
}

/// For counting at once, with both times in the read format. `usual` applies when the encoding's modes are unspecified.
perf_event_attr attributes_for(const Encoding& encoding, Modes usual = Modes::user) noexcept;
/// The same for an event of one thread, which that thread may then read from user space.
perf_event_attr thread_attributes_for(const Encoding& encoding, Modes usual = Modes::user) noexcept;

/// A close-on-exec descriptor, or -errno. The arguments are those of perf_event_open.
int open_event(const perf_event_attr& attributes, int pid = 0, int cpu = -1, int group = -1) noexcept;

}  // namespace strobo::perf
