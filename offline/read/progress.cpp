#include "offline/read/progress.h"

#include <unistd.h>

#include <cstdio>

namespace strobo::read {

using namespace std::chrono_literals;

Progress::Progress(bool wanted, size_t total)
    : enabled_(wanted && isatty(STDERR_FILENO) != 0), total_(total), due_(std::chrono::steady_clock::now() + 500ms) {}

Progress::~Progress() {
    if (shown_) std::fputs("\r\033[K", stderr);
}

void Progress::advance() {
    if (!enabled_) return;
    const std::lock_guard lock(mutex_);
    ++done_;
    const auto now = std::chrono::steady_clock::now();
    if (now < due_) return;
    due_ = now + 100ms;
    shown_ = true;
    std::fprintf(stderr, "\rstrobo: read %zu of %zu processes", done_, total_);
}

}  // namespace strobo::read
