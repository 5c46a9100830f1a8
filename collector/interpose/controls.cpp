// How a program steers the collector: by MPI_Pcontrol, and through libstrobo.

#include <array>

#include "collector/interpose/next_symbol.h"
#include "collector/sampling/process_start.h"
#include "collector/sampling/sampled_thread.h"
#include "collector/store/program_records.h"
#include "collector/system/this_process.h"

namespace strobo::collector {
namespace {

using Pcontrol = long (*)(long, long, long, long, long, long);

/// Passes the call on for the sake of the program's own PMPI tool. MPI's own function does nothing.
long control_profiling(const char* name, const void* caller, int level, const std::array<long, 6>& words) {
    if (level == 0 || level == 1) sampling_is_paused = level == 0;
    const auto next = reinterpret_cast<Pcontrol>(find_for_caller(name, caller));
    return next != nullptr ? next(words[0], words[1], words[2], words[3], words[4], words[5]) : 0;
}

template <typename Job>
void write_for_program(Job job) noexcept {
    if (this_process.is_recording()) run_aside(job);
}

constexpr strobo_collector_hooks kHooks = {
    .define_region =
        [](uint32_t parent, const char* name) {
            uint32_t id = 0;
            write_for_program([&] { id = record_region(parent, name); });
            return id;
        },
    .enter_region =
        [](uint32_t region) {
            if (this_thread != nullptr) this_thread->program_region.store(region, std::memory_order_relaxed);
        },
    .store_records = [](const strobo_region_record* records,
                        size_t count) { write_for_program([&] {
                                            record_region_totals({records, count});
                                        }); },
    .set_paused = [](int paused) { sampling_is_paused = paused != 0; },
    .add_note = [](const char* text) { write_for_program([&] { record_note(text, true); }); },
    .own_faults = []() -> const volatile int64_t* {return &collector_faults;
}  // namespace
,
};  // namespace strobo::collector

}  // namespace

#define STROBO_PCONTROL(name, level)                                                             \
    STROBO_EXPORT(long, name, long a, long b, long c, long d, long e, long f) {                  \
        return control_profiling(#name, __builtin_return_address(0), level, {a, b, c, d, e, f}); \
    }

STROBO_PCONTROL(MPI_Pcontrol, static_cast<int>(a))
STROBO_PCONTROL(mpi_pcontrol_, *pointer_to<int>(a))
STROBO_PCONTROL(mpi_pcontrol_f08_, *pointer_to<int>(a))

}  // namespace strobo::collector

const strobo_collector_hooks* strobo_collector_hooks_v1() {
    // libstrobo may ask from a constructor that runs before ours.
    strobo::collector::start_profiling();
    return strobo::collector::this_process.is_profiled() ? &strobo::collector::kHooks : nullptr;
}
