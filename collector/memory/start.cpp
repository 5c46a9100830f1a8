// Connects the library to the collector.

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <unistd.h>

#include <cerrno>
#include <utility>

#include "collector/memory/allocator.h"
#include "collector/memory/hooks.h"
#include "collector/memory/mapping_calls.h"
#include "collector/memory/operator_calls.h"
#include "collector/memory/own_exports.h"
#include "collector/memory/pages.h"
#include "collector/memory/peak.h"
#include "collector/memory/sanitizer.h"
#include "runtime/safe/kernel/raw_call.h"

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

constinit bool has_started = false;

[[gnu::constructor]] void start_once() noexcept {
    if (std::exchange(has_started, true)) return;
    const int saved_errno = errno;
    find_allocator();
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
    if (has_started || environ == nullptr || raw_call(SYS_gettid) != raw_call(SYS_getpid)) return;
    if (void* next = dlsym(RTLD_NEXT, "__gmon_start__")) reinterpret_cast<void (*)()>(next)();
    start_once();
}

}  // namespace strobo::memory
