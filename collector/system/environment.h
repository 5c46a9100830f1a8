#pragma once
// These work before libc's own constructor has run, and call no allocator.

#include <span>

/// The stack pointer that the process started with.
extern "C" void* __libc_stack_end;  // NOLINT(bugprone-reserved-identifier)

namespace strobo::collector {

std::span<char* const> program_arguments() noexcept;
char** program_environment() noexcept;

/// As putenv.
void put_in_environment(char* entry) noexcept;

}  // namespace strobo::collector
