// Connects the library to the collector.

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>

#include <cerrno>
#include <utility>

#include "collector/memory/allocator.h"
#include "collector/memory/hooks.h"
#include "collector/memory/mapping_calls.h"
#include "collector/memory/operator_calls.h"
#include "collector/memory/own_exports.h"
#include "collector/memory/pages.h"
#include "collector/memory/peak.h"
#include "collector/memory/sampler.h"
#include "collector/memory/sanitizer.h"
#include "collector/system/early_start.h"

namespace strobo::memory {
namespace {

/// A program that only takes malloc's address also has a symbol for it, but an undefined one.
bool program_defines_malloc() noexcept {
    void* first = dlsym(RTLD_DEFAULT, "malloc");
    Dl_info module{};
    void* symbol = nullptr;
    return is_in_main_program(first) && dladdr1(first, &module, &symbol, RTLD_DL_SYMENT) != 0 && symbol != nullptr &&
           static_cast<const ElfW(Sym)*>(symbol)->st_shndx != SHN_UNDEF;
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
    if (program_defines_malloc())
        hooks.add_note("A program has its own malloc, so --memory sees at most what that asks the system for.");
}

void step_aside(const AmountHooks* hooks) noexcept {
    withdraw_exports("");
    if (hooks != nullptr) hooks->add_note("A program has a sanitizer's allocator, so --memory has no figures for it.");
}

bool allocator_needs_no_constructor() noexcept {
    const auto is_ready = [](auto* function) {
        return collector::needs_no_constructor(reinterpret_cast<uintptr_t>(function));
    };
    return is_ready(next_allocator.malloc) && is_ready(next_allocator.calloc) && is_ready(next_allocator.free);
}

constinit bool has_started = false;

[[gnu::constructor]] void start_once() noexcept {
    if (std::exchange(has_started, true)) return;
    const int saved_errno = errno;
    find_allocator();
    find_libcs_clock();
    const auto get_hooks = reinterpret_cast<const AmountHooks* (*)()>(dlsym(RTLD_DEFAULT, "strobo_amount_hooks_v1"));
    find_mapping_functions();
    settle_operators();
    const AmountHooks* hooks = get_hooks != nullptr ? get_hooks() : nullptr;
    if (has_sanitizer()) {
        step_aside(hooks);
    } else if (hooks != nullptr) {
        connect_to(*hooks);
    }
    is_switched_off = collector_hooks == nullptr;
    errno = saved_errno;
}

}  // namespace

// As in the collector, whose hook this one hides.
extern "C" [[gnu::visibility("default")]] void start_before_constructors() asm("__gmon_start__");
void start_before_constructors() {
    static constinit bool was_called = false;
    if (has_started || was_called || !collector::is_time_for_early_start()) return;
    was_called = true;
    if (!collector::can_start_before_constructors() || !find_allocator() || !allocator_needs_no_constructor()) return;
    if (void* next = dlsym(RTLD_NEXT, "__gmon_start__")) reinterpret_cast<void (*)()>(next)();
    start_once();
}

}  // namespace strobo::memory
