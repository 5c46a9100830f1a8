#pragma once

#include "collector/messages/call.h"

namespace strobo::messages {

/// Marks a thread as being inside a wrapped call. Only the outermost is counted: the others are the same call on its
/// way through a tool, or the library's own work.
class OpenCall {
public:
    OpenCall() noexcept { open_mark = &mark_; }
    ~OpenCall() { open_mark = nullptr; }
    OpenCall(const OpenCall&) = delete;
    OpenCall& operator=(const OpenCall&) = delete;

    /// An error handler can throw or jump out of a call. Its mark is then not above us on the stack, or overwritten.
    static bool surrounds(const volatile void* local) noexcept {
        constexpr Word kDeepestLibrary = 1 << 20;
        const Word distance = reinterpret_cast<Word>(open_mark) - reinterpret_cast<Word>(local);
        return open_mark != nullptr && distance < kDeepestLibrary && *open_mark == kMark;
    }

private:
    static constexpr Word kMark = 0x6e69'2049'504d'2e2e;
    static inline thread_local const volatile Word* open_mark = nullptr;
    volatile Word mark_ = kMark;
};

}  // namespace strobo::messages
