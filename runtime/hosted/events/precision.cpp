#include "runtime/hosted/events/precision.h"

namespace strobo::events {

uint8_t usable_precision(const perf::Encoding& encoding, const std::function<bool(const perf_event_attr&)>& opens) {
    // On AMD the kernel hands a precise event to IBS, which is another unit: it can't join a group, has no register for
    // user space to read, and can't leave out a mode. So the trial is in user mode, whatever the event's own modes are.
    perf::Encoding in_user_mode = encoding;
    in_user_mode.modes = perf::Modes::user;
    perf_event_attr attributes = perf::thread_attributes_for(in_user_mode);
    attributes.disabled = 1;
    attributes.freq = 1;
    attributes.sample_freq = 1;
    uint8_t precision = encoding.precise;
    for (; precision > 0; --precision) {
        attributes.precise_ip = precision;
        if (opens(attributes)) break;
    }
    return precision;
}

}  // namespace strobo::events
