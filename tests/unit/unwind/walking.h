#pragma once
// The collector's stack walk, in the test's own process.

#include <functional>
#include <string>
#include <vector>

#include "collector/unwind/unwinder.h"
#include "tests/support/sandbox.h"

namespace strobo::test {

constexpr uintptr_t kGap = 1;

struct Stack {
    std::vector<uintptr_t> addresses;  ///< Innermost first, with `kGap` for `[...]`.
    bool whole;
};

/// A new one for the main thread, which names each module as the profile would.
collector::Unwinder new_unwinder();
uintptr_t address_in(format::Frame frame);
Stack walk_from(collector::Unwinder& unwinder, const collector::Registers& registers, size_t room = 256);
/// The stack of the caller, with its own frame first.
Stack stack_here(size_t room = 256);

/// A shared library that `compiler_and_flags` builds from a file in tests/programs/stacks.
class Library {
public:
    Library(const std::string& compiler_and_flags, const std::string& source, const std::string& then = "true");
    ~Library();

    [[nodiscard]] std::string path() const { return sandbox_.path() / "library.so"; }
    template <typename Function>
    [[nodiscard]] Function* function(const char* name) const {
        return reinterpret_cast<Function*>(symbol(name));
    }
    /// As the writer does. `other_file` stands in for a file that has been damaged since it was loaded.
    void read_file(const std::string& other_file = "") const;

private:
    [[nodiscard]] void* symbol(const char* name) const;

    Sandbox sandbox_;
    void* handle_;
};

using Callback = void();
/// The stack that the function's callback is under. The callback jumps out, and so never returns.
Stack stack_under(void (*function)(Callback*));
/// The name of each frame's function where the loader knows one, "?" elsewhere and "[...]" for a gap, joined by ';'.
std::string names_in(const Stack& stack);

}  // namespace strobo::test
