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
#include "runtime/safe/amount_hooks/start_hooks.h"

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

void start() noexcept {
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
}  // namespace strobo::memory

void strobo_start_memory_v1() noexcept { strobo::memory::start(); }
