// Connects the library to the collector.

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>

#include <cerrno>

#include "collector/memory/allocator.h"
#include "collector/memory/hooks.h"
#include "collector/memory/mapping_calls.h"
#include "collector/memory/operator_calls.h"
#include "collector/memory/own_exports.h"
#include "collector/memory/pages.h"
#include "collector/memory/peak.h"
#include "collector/memory/sampler.h"
#include "collector/memory/sanitizer.h"
#include "collector/system/link_maps.h"
#include "runtime/safe/amount_hooks/start_hooks.h"

namespace strobo::memory {
namespace {

/// The executable or the library whose malloc comes before this one's, or null.
const link_map* earlier_allocator() noexcept {
    return collector::first_to_define("malloc", _r_debug.r_map, collector::this_library());
}

void connect_to(const AmountHooks& hooks) noexcept {
    hooks.declare(format::bit_of(format::Amount::allocated_bytes) | format::bit_of(format::Amount::held_bytes));
    hooks.keep_up_to_date([](AmountSink& sink, Occasion) noexcept { record_peak(sink); });
    pthread_atfork(nullptr, nullptr, [] {
        restart_peak_after_fork();
        reseed_sampler();
    });
    collector_hooks = &hooks;
    hand_over_pages(hooks);
    if (earlier_allocator() != nullptr)
        hooks.add_note(
            "A program has its own malloc, so --memory sees only what that passes on or asks the system for.");
}

void step_aside(const AmountHooks* hooks, std::string_view note) noexcept {
    withdraw_exports("");
    if (hooks != nullptr) hooks->add_note(note);
}

void start() noexcept {
    const int saved_errno = errno;
    find_allocator();
    find_libcs_clock();
    const auto get_hooks = reinterpret_cast<const AmountHooks* (*)()>(dlsym(RTLD_DEFAULT, "strobo_amount_hooks_v1"));
    find_mapping_functions();
    settle_operators();
    const AmountHooks* hooks = get_hooks != nullptr ? get_hooks() : nullptr;
    if (has_sanitizer()) {
        step_aside(hooks, "A program has a sanitizer's allocator, so --memory has no figures for it.");
    } else if (const link_map* first = earlier_allocator(); first != nullptr && has_name_of_allocator(first->l_name)) {
        step_aside(hooks,
                   "A program has an allocator before strobo's libraries in LD_PRELOAD, so --memory has no figures for "
                   "it. Put the allocator after them.");
    } else if (hooks != nullptr) {
        connect_to(*hooks);
    }
    is_switched_off = collector_hooks == nullptr;
    errno = saved_errno;
}

}  // namespace
}  // namespace strobo::memory

void strobo_start_memory_v1() noexcept { strobo::memory::start(); }
