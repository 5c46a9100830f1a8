#include "offline/stat/msr/saved_registers.h"

#include <fcntl.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <system_error>

namespace strobo::msr {

SavedRegisters::SavedRegisters(const Device& device, std::vector<Access> found)
    : device_(device), found_(std::move(found)) {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) throw std::system_error(errno, std::generic_category(), "pipe");
    const Descriptor watched(ends[0]);
    lifeline_ = Descriptor(ends[1]);
    guard_ = fork();
    if (guard_ < 0) throw std::system_error(errno, std::generic_category(), "fork");
    if (guard_ > 0) return;

    // Out of reach of whatever is sent to the job's process group or terminal.
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, nullptr);
    setsid();
    lifeline_ = Descriptor();
    char nothing = 0;
    if (::read(watched.get(), &nothing, 1) == 0) device_.write_each(found_);
    _exit(0);
}

SavedRegisters::~SavedRegisters() {
    device_.write_each(found_);
    kill(guard_, SIGKILL);
    waitpid(guard_, nullptr, 0);
}

}  // namespace strobo::msr
