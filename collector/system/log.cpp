#include "collector/system/log.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "collector/system/signal_set.h"

namespace strobo::collector {
namespace {

struct stat first_stderr;

}  // namespace

void remember_stderr() noexcept { raw_call(SYS_fstat, STDERR_FILENO, &first_stderr); }

void write_to_stderr(std::string_view line) noexcept {
    struct stat now {};
    if (raw_call(SYS_fstat, STDERR_FILENO, &now) != 0) return;
    if (now.st_dev != first_stderr.st_dev || now.st_ino != first_stderr.st_ino) return;
    // A closed pipe or a size limit raises a signal for this thread, which is taken back unless one was waiting anyway.
    const AllSignalsBlocked blocked;
    SignalSet pending = 0;
    raw_call(SYS_rt_sigpending, &pending, sizeof pending);
    const long result = raw_call(SYS_write, STDERR_FILENO, line.data(), line.size());
    if (result != -EPIPE && result != -EFBIG) return;
    const SignalSet raised = signal_bit(result == -EPIPE ? SIGPIPE : SIGXFSZ) & ~pending;
    const timespec at_once{};
    raw_call(SYS_rt_sigtimedwait, &raised, nullptr, &at_once, sizeof raised);
}

}  // namespace strobo::collector
