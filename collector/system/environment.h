#pragma once
// These work before libc's own constructor has run, and call no allocator.

#include <alloca.h>

#include <algorithm>
#include <span>
#include <string_view>

#include "collector/system/confinement.h"

/// The stack pointer that the process started with.
extern "C" void* __libc_stack_end;  // NOLINT(bugprone-reserved-identifier)

namespace strobo::collector {

std::span<char* const> program_arguments() noexcept;
char** program_environment() noexcept;

/// As putenv.
void put_in_environment(char* entry) noexcept;

/// For `environ` and for the programs that a confined process starts, in which the collector then does nothing.
inline constinit char confinement_mark[] = "STROBO_CONFINED=1";

/// Calls `start` with a new program's environment, which gets the mark if this process is confined. Signal-safe.
template <typename Start>
auto with_confinement_mark(char* const* environment, Start start) {
    if (!is_confined || environment == nullptr) return start(environment);
    size_t count = 0;
    for (; environment[count] != nullptr; ++count) {
        if (std::string_view(environment[count]) == confinement_mark) return start(environment);
    }
    auto** marked = static_cast<char**>(alloca((count + 2) * sizeof *environment));
    marked[0] = confinement_mark;
    std::copy_n(environment, count + 1, marked + 1);
    return start(marked);
}

}  // namespace strobo::collector
