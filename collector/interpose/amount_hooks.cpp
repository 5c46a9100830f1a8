// How the libraries that an option loads reach the collector.

#include "collector/sampling/process_start.h"
#include "collector/sources/amounts.h"
#include "collector/store/program_records.h"
#include "collector/system/own_memory.h"
#include "collector/system/this_process.h"

namespace strobo::collector {
namespace {

void add_library_note(std::string_view text) noexcept {
    if (this_process.is_recording()) run_aside([&] { record_note(text, false); });
}

void* map_for_library(size_t bytes) noexcept { return map_own(bytes, InChild::kept); }

constexpr AmountHooks kAmountHooks{declare_amounts,         count_call,       with_amount_sink,
                                   keep_amounts_up_to_date, add_library_note, add_own_cost,
                                   count_call_again,        map_for_library,  list_as_own};

}  // namespace
}  // namespace strobo::collector

const strobo::AmountHooks* strobo_amount_hooks_v1() {
    // Their constructors can run before ours.
    strobo::collector::start_profiling();
    return strobo::collector::this_process.is_profiled() ? &strobo::collector::kAmountHooks : nullptr;
}
