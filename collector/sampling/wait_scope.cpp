#include "collector/sampling/wait_scope.h"

#include "collector/system/this_process.h"

namespace strobo::collector {

void open_wait(SampledThread& thread, OpenWait& wait) noexcept {
    thread.off_cpu.begin(wait, this_process.age());
    thread.off_cpu.wait = wait;
}

void close_wait(SampledThread& thread, const OpenWait& wait, const OpenWait& outer) noexcept {
    const Nanoseconds now = this_process.age();
    const Nanoseconds asleep = thread.off_cpu.end(wait, now);
    if (asleep > 0) {
        with_this_thread([&](SampledThread& own) {
            const long before = own.program_region != 0 ? own_usage().ru_minflt : 0;
            own.record_wait(wait, asleep, now);
            if (own.program_region != 0) collector_faults += own_usage().ru_minflt - before;
        });
    }
    thread.off_cpu.wait = outer;
}

}  // namespace strobo::collector
