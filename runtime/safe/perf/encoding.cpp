#include "runtime/safe/perf/encoding.h"

#include "runtime/safe/kernel/raw_call.h"

namespace strobo::perf {

perf_event_attr attributes_for(const Encoding& encoding, Modes usual) noexcept {
    const Modes modes = encoding.modes == Modes::unspecified ? usual : encoding.modes;
    perf_event_attr attributes{};
    attributes.size = sizeof attributes;
    attributes.type = encoding.type;
    attributes.config = encoding.config;
    attributes.config1 = encoding.config1;
    attributes.config2 = encoding.config2;
    attributes.exclude_user = modes == Modes::kernel;
    attributes.exclude_kernel = modes == Modes::user;
    // Some PMUs reject every exclude bit, so `both` sets none.
    attributes.exclude_hv = modes != Modes::both;
    attributes.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    return attributes;
}

perf_event_attr thread_attributes_for(const Encoding& encoding, Modes usual) noexcept {
    perf_event_attr attributes = attributes_for(encoding, usual);
#if defined(__aarch64__)
    constexpr uint64_t kWantUserReads = 2;
    if (encoding.on_core) attributes.config1 |= kWantUserReads;
#endif
    return attributes;
}

int open_event(const perf_event_attr& attributes, int pid, int cpu, int group) noexcept {
    return static_cast<int>(raw_call(SYS_perf_event_open, &attributes, pid, cpu, group, PERF_FLAG_FD_CLOEXEC));
}

}  // namespace strobo::perf
