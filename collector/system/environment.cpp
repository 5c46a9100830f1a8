#include "collector/system/environment.h"

#include <unistd.h>

#include "collector/system/own_memory.h"
#include "collector/system/text.h"

namespace strobo::collector {

std::span<char* const> program_arguments() noexcept {
    return {static_cast<char**>(__libc_stack_end) + 1, *static_cast<size_t*>(__libc_stack_end)};
}

char** program_environment() noexcept {
    return environ != nullptr ? environ : static_cast<char**>(__libc_stack_end) + program_arguments().size() + 2;
}

void put_in_environment(char* entry) noexcept {
    char** old = program_environment();
    size_t count = 0;
    while (old[count] != nullptr) ++count;
    auto* entries = static_cast<char**>(map_pages((count + 2) * sizeof entry));
    if (entries == nullptr) return;
    std::string_view text = entry;
    const std::string_view name = take_field(text, '=');
    *std::remove_copy_if(old, old + count, entries,
                         [&](std::string_view other) { return take_field(other, '=') == name; }) = entry;
    environ = entries;
}

}  // namespace strobo::collector
