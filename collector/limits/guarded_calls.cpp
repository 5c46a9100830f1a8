#include "collector/limits/guarded_calls.h"

#include <linux/seccomp.h>
#include <sched.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include <cerrno>

#include "collector/limits/own_threads_away.h"
#include "collector/limits/seccomp_filter.h"
#include "collector/sampled_counts/process_plan.h"
#include "collector/sampling/process_end.h"
#include "collector/sampling/sampled_thread.h"
#include "collector/store/module_records.h"
#include "collector/store/store.h"
#include "collector/system/environment.h"
#include "collector/system/memory_locks.h"

namespace strobo::collector {
namespace {

constexpr long kLandlockRestrictSelf = 446;
constexpr int kSetSyscallUserDispatch = 59;

/// These two are named by way of /proc, and kept from memory, which a process may not be able to do afterwards.
void record_program_and_vdso() noexcept {
    for (const unsigned long kind : {AT_ENTRY, AT_SYSINFO_EHDR}) {
        if (Image image; image.find(getauxval(kind))) record_module(image);
    }
}

/// No thread of ours is there meanwhile: it would keep the old rights, and some of these calls need the process to have
/// one thread. `lowest_pin` is as for pin_host_file.
long give_up_access(const GuardedCall& call, long lowest_pin = 0) noexcept {
    const OwnThreadsAway away;
    if (!away.may_write()) return call.make();
    run_aside([&](const OwnStack& context) {
        if (pinned_descriptor >= 0) return;
        const Writing writing;
        record_program_and_vdso();
        with_file_access(context, -1, prepare_to_lose_access);
        with_program_descriptors(context, [&](const FileAccess& access) { pin_host_file(access, lowest_pin); });
    });
    const long result = call.make();
    root_has_changed |= result == 0 && (call.number == SYS_chroot || call.number == SYS_pivot_root);
    // A file server changes its user for each request, and is spared the opening and closing each time.
    constexpr int kMostUnpinnings = 64;
    static int unpinnings = 0;
    if (unpinnings == kMostUnpinnings) return result;
    ++unpinnings;
    run_aside([](const OwnStack& context) { with_program_descriptors(context, unpin_if_reachable); });
    return result;
}

bool can_change_identity() noexcept {
    const long user = raw_call(SYS_getuid);
    return user == 0 || user != raw_call(SYS_geteuid) || raw_call(SYS_getgid) != raw_call(SYS_getegid);
}

long stop_sampling_for(const GuardedCall& call, std::string_view reason) noexcept {
    FinishedUnlessItFails finished(format::Ending::stopped, reason);
    const long result = call.make();
    // With all threads to confine, seccomp() returns the id of one that it could not.
    const bool is_listener = call.number == SYS_seccomp && (call.words[1] & 8) != 0;
    if (result == 0 || (result > 0 && is_listener)) finished.it_succeeded();
    return result;
}

long confine_for_good(const GuardedCall& call) noexcept {
    static char no_mark[] = "STROBO_CONFINED=";
    put_in_environment(confinement_mark);
    const long result = stop_sampling_for(
        call, "it installed a seccomp filter that forbids what sampling needs, and that binds its children too");
    if (!is_confined) put_in_environment(no_mark);
    return result;
}

long install_filter(const GuardedCall& call, uintptr_t program_address) noexcept {
    // Libraries probe the kernel with filters that it must refuse.
    const auto program = read_or_zero<sock_fprog>(program_address);
    if (program.len == 0 || program.len > BPF_MAXINSNS) return call.make();
    bool is_readable = true;
    bool spares_us = false;
    run_aside([&] {
        sock_filter filter[BPF_MAXINSNS];
        is_readable = copy_if_readable(filter, address_of(program.filter), program.len * sizeof *filter);
        spares_us = is_readable && filter_spares_collector({filter, program.len});
    });
    if (!is_readable) return call.make();
    return spares_us ? give_up_access(call) : confine_for_good(call);
}

long forbid_cycle_counter(const GuardedCall& call) noexcept {
    if (process_plan.has_hardware_events)
        return stop_sampling_for(call, "it forbade itself the cycle counter (PR_SET_TSC), which hardware events need");
    // libc's clock reads the cycle counter, and the system call doesn't.
    const OwnThreadsAway away;
    libc_clock_works = false;
    return call.make();
}

long guard_prctl(const GuardedCall& call) noexcept {
    const auto& words = call.words;
    switch (static_cast<int>(words[0])) {
        case PR_SET_SECCOMP:
            if (words[1] == SECCOMP_MODE_FILTER) return install_filter(call, words[2]);
            return words[1] == SECCOMP_MODE_STRICT ? confine_for_good(call) : call.make();
        case PR_SET_TSC:
            return static_cast<int>(words[1]) == PR_TSC_SIGSEGV ? forbid_cycle_counter(call) : call.make();
        case kSetSyscallUserDispatch:
            return words[1] != 0 ? stop_sampling_for(
                                       call, "it had its system calls sent to a handler (PR_SET_SYSCALL_USER_DISPATCH)")
                                 : call.make();
        default:
            return call.make();
    }
}

long guard_seccomp(const GuardedCall& call) noexcept {
    const auto operation = static_cast<unsigned>(call.words[0]);
    if (operation == SECCOMP_SET_MODE_FILTER) return install_filter(call, call.words[2]);
    const bool is_strict =
        operation == SECCOMP_SET_MODE_STRICT && static_cast<unsigned>(call.words[1]) == 0 && call.words[2] == 0;
    return is_strict ? confine_for_good(call) : call.make();
}

long set_limit(const GuardedCall& call, int resource, uintptr_t address) noexcept {
    // The writer has a table of its own, and at most four files open.
    constexpr rlim_t kEnoughDescriptors = 8;
    rlimit limit{};
    if ((resource != RLIMIT_NOFILE && resource != RLIMIT_SIGPENDING) ||
        !copy_if_readable(&limit, address, sizeof limit))
        return call.make();
    if (resource == RLIMIT_NOFILE) {
        if (limit.rlim_cur >= kEnoughDescriptors) return call.make();
        with_this_thread(
            [](const OwnStack& context, SampledThread& thread) { thread.clock.settle(context, thread.cpu_now()); });
        return give_up_access(call, kEnoughDescriptors);
    }
    const long result = call.make();
    plan_timer_allowance();
    with_this_thread([](const OwnStack& context, SampledThread& thread) { thread.restart_clock(context); });
    return result;
}

long lock_memory(int flags) noexcept {
    long result = -EAGAIN;
    // Beforehand, since a sample can map memory at any moment.
    const bool was_locking = new_mappings_are_locked.exchange(new_mappings_are_locked || (flags & MCL_FUTURE) != 0);
    run_aside([&](const OwnStack& context) {
        with_file_access(context, -1, [&](const FileAccess& access) { result = lock_program_memory(access, flags); });
    });
    new_mappings_are_locked = result == 0 ? (flags & MCL_FUTURE) != 0 : was_locking;
    if (result != 0) errno = static_cast<int>(-result);
    return result != 0 ? -1 : 0;
}

}  // namespace

long GuardedCall::make() const noexcept {
    const auto [a, b, c, d, e, f] = words;
    return passes_number ? next(number, a, b, c, d, e, f) : static_cast<int>(next(a, b, c, d, e, f, 0));
}

bool is_guarded_call(long number) noexcept {
    constexpr long kGuarded[] = {SYS_prctl,    SYS_seccomp,    SYS_setrlimit,         SYS_prlimit64,
                                 SYS_mlockall, SYS_munlockall, SYS_unshare,           SYS_setns,
                                 SYS_chroot,   SYS_pivot_root, kLandlockRestrictSelf, SYS_capset,
                                 SYS_setuid,   SYS_setreuid,   SYS_setresuid,         SYS_setfsuid,
                                 SYS_setgid,   SYS_setregid,   SYS_setresgid,         SYS_setfsgid,
                                 SYS_setgroups};
    return std::ranges::count(kGuarded, number) > 0;
}

long make_guarded_call(const GuardedCall& call) noexcept {
    const auto first = static_cast<int>(call.words[0]);
    if (!this_process.is_profiled() || is_confined) return call.make();
    if (call.number == SYS_prctl && first != PR_SET_SECCOMP && first != PR_SET_TSC && first != kSetSyscallUserDispatch)
        return call.make();
    if (!this_process.is_caller()) return call.make();
    switch (call.number) {
        case SYS_prctl:
            return guard_prctl(call);
        case SYS_seccomp:
            return guard_seccomp(call);
        case SYS_setrlimit:
            return set_limit(call, first, call.words[1]);
        case SYS_prlimit64:
            return first == 0 || first == this_process.pid
                       ? set_limit(call, static_cast<int>(call.words[1]), call.words[2])
                       : call.make();
        case SYS_mlockall:
            return lock_memory(first);
        case SYS_munlockall:
            new_mappings_are_locked = false;
            return call.make();
        case SYS_unshare:
            // Other flags neither need one thread nor change what files can be reached.
            return (first & (CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWPID | CLONE_THREAD | CLONE_SIGHAND | CLONE_VM)) != 0
                       ? give_up_access(call)
                       : call.make();
        case SYS_setns:
        case SYS_chroot:
        case SYS_pivot_root:
        case kLandlockRestrictSelf:
            return give_up_access(call);
        default:
            return can_change_identity() ? give_up_access(call) : call.make();
    }
}

}  // namespace strobo::collector
