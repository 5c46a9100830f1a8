#pragma once
// Turning every table into blobs while the process can still do so. All of it is signal-safe, and does nothing in the
// child of a vfork.

#include <atomic>
#include <optional>
#include <string_view>

#include "collector/store/writer.h"
#include "runtime/safe/format/schema.h"

namespace strobo::collector {

/// Those that SIGPIPE has killed, as is usual in a pipeline. Only their parent learns of it.
inline constinit std::atomic<uint32_t> children_with_broken_pipes = 0;

void finish_for_exit(long status) noexcept;
bool process_has_exited() noexcept;

/// Surrounds a call after which the collector may not be there, or may do nothing more: an exec, or the installing of
/// a filter. It finishes the profile first. If the call fails, sampling goes on.
class FinishedUnlessItFails {
public:
    explicit FinishedUnlessItFails(format::Ending ending, std::string_view reason = {}) noexcept;
    ~FinishedUnlessItFails();
    FinishedUnlessItFails(const FinishedUnlessItFails&) = delete;
    FinishedUnlessItFails& operator=(const FinishedUnlessItFails&) = delete;

    /// The call has returned with success, so the profile stays finished.
    void it_succeeded() noexcept;

private:
    std::optional<WriterHold> hold_;
    format::Ending ending_;
    bool finished_ = false;
};

void forget_ending_after_fork() noexcept;

}  // namespace strobo::collector
