#include "collector/limits/seccomp_filter.h"

#include <linux/audit.h>
#include <linux/seccomp.h>
#include <sys/syscall.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>

namespace strobo::collector {
namespace {

#if defined(__x86_64__)
constexpr uint32_t kAuditArchitecture = AUDIT_ARCH_X86_64;
#else
constexpr uint32_t kAuditArchitecture = AUDIT_ARCH_AARCH64;
#endif

constexpr long kNeededCalls[] = {
    SYS_rt_sigreturn, SYS_rt_sigprocmask, SYS_sigaltstack,  SYS_clock_gettime, SYS_getrusage,   SYS_getpid, SYS_gettid,
    SYS_mmap,         SYS_munmap,         SYS_openat,       SYS_write,         SYS_close,       SYS_fstat,  SYS_futex,
    SYS_exit,         SYS_nanosleep,      SYS_timer_create, SYS_timer_settime, SYS_timer_delete};
/// The collector copes if these fail.
constexpr long kOtherCalls[] = {kCloseRange,
                                SYS_clone,
                                SYS_clock_getres,
                                SYS_faccessat,
                                SYS_fallocate,
                                SYS_fcntl,
                                SYS_fstatfs,
                                SYS_ftruncate,
                                SYS_getdents64,
                                SYS_getegid,
                                SYS_geteuid,
                                SYS_getgid,
                                SYS_getitimer,
                                SYS_getppid,
                                SYS_getuid,
                                SYS_getxattr,
                                SYS_ioctl,
                                SYS_madvise,
                                SYS_mkdirat,
                                SYS_mlock,
                                SYS_mlock2,
                                SYS_mprotect,
                                SYS_mremap,
                                SYS_msync,
                                SYS_munlock,
                                SYS_newfstatat,
                                SYS_perf_event_open,
                                SYS_prctl,
                                SYS_pread64,
                                SYS_prlimit64,
                                SYS_process_vm_readv,
                                SYS_pwrite64,
                                SYS_read,
                                SYS_readlinkat,
                                SYS_renameat,
                                SYS_rt_sigaction,
                                SYS_rt_sigpending,
                                SYS_rt_sigtimedwait,
                                SYS_sched_getaffinity,
                                SYS_sched_yield,
                                SYS_sendfile,
                                SYS_statx,
                                SYS_tgkill,
                                SYS_timer_gettime,
                                SYS_uname,
                                SYS_unlinkat,
                                SYS_utimensat,
                                SYS_lseek};

/// Runs a filter on a call whose arguments are unknown, down every branch that they could take.
class FilterRun {
public:
    FilterRun(std::span<const sock_filter> filter, long call) noexcept
        : filter_(filter), call_(static_cast<uint32_t>(call)) {
        follow(0, {}, 0);
    }

    bool may_be_allowed = false, may_harm = false;

private:
    using Value = std::optional<uint32_t>;

    [[nodiscard]] Value loaded(const sock_filter& instruction) const noexcept {
        if (BPF_MODE(instruction.code) == BPF_IMM) return instruction.k;
        if (BPF_MODE(instruction.code) != BPF_ABS) return {};
        if (instruction.k == offsetof(seccomp_data, nr)) return call_;
        return instruction.k == offsetof(seccomp_data, arch) ? Value(kAuditArchitecture) : Value();
    }

    static std::optional<bool> condition(const sock_filter& jump, Value value) noexcept {
        if (!value || BPF_SRC(jump.code) != BPF_K) return {};
        switch (BPF_OP(jump.code)) {
            case BPF_JEQ:
                return *value == jump.k;
            case BPF_JGT:
                return *value > jump.k;
            case BPF_JGE:
                return *value >= jump.k;
            default:
                return (*value & jump.k) != 0;
        }
    }

    void conclude(Value result) noexcept {
        const uint32_t action = result.value_or(SECCOMP_RET_KILL_PROCESS) & SECCOMP_RET_ACTION_FULL;
        const bool allows = action == SECCOMP_RET_ALLOW || action == SECCOMP_RET_LOG;
        may_be_allowed |= allows;
        may_harm |= !allows && action != SECCOMP_RET_ERRNO;
    }

    /// Only the accumulator is followed. Whatever passes through the other register or the scratch words is unknown.
    void follow(size_t at, Value value, int depth) noexcept {
        constexpr int kDeepest = 200;
        for (; at < filter_.size() && depth < kDeepest && --steps_left_ > 0 && !may_harm; ++at) {
            const sock_filter& instruction = filter_[at];
            const auto kind = BPF_CLASS(instruction.code);
            if (kind == BPF_RET) return conclude(BPF_RVAL(instruction.code) == BPF_A ? value : instruction.k);
            if (kind == BPF_LD) {
                value = loaded(instruction);
            } else if (kind == BPF_ALU || instruction.code == (BPF_MISC | BPF_TXA)) {
                value =
                    value && instruction.code == (BPF_ALU | BPF_AND | BPF_K) ? Value(*value & instruction.k) : Value();
            } else if (instruction.code == (BPF_JMP | BPF_JA)) {
                at += instruction.k;
            } else if (kind == BPF_JMP) {
                const std::optional<bool> holds = condition(instruction, value);
                if (!holds) follow(at + 1 + instruction.jt, value, depth + 1);
                at += holds.value_or(false) ? instruction.jt : instruction.jf;
            }
        }
        may_harm = true;
    }

    std::span<const sock_filter> filter_;
    uint32_t call_;
    int steps_left_ = 100'000;
};

}  // namespace

bool filter_spares_collector(std::span<const sock_filter> filter) noexcept {
    const auto is_usable = [&](long call) {
        const FilterRun run(filter, call);
        return run.may_be_allowed && !run.may_harm;
    };
    return std::ranges::all_of(kNeededCalls, is_usable) &&
           std::ranges::none_of(kOtherCalls, [&](long call) { return FilterRun(filter, call).may_harm; });
}

}  // namespace strobo::collector
