#include "collector/interpose/next_symbol.h"

#include <dlfcn.h>

#include <cerrno>
#include <span>

#include "collector/interpose/early_symbol.h"

namespace strobo::collector {

// The linker gives these to the ends of the section.
extern NextSymbol first_symbol[] asm("__start_strobo_next_symbols");
extern NextSymbol end_of_symbols[] asm("__stop_strobo_next_symbols");

void* NextSymbol::look_up() noexcept {
    const int saved_errno = errno;
    void* found = version == nullptr ? find_next_without_loader(name) : nullptr;
    if (found == nullptr) found = dlsym(RTLD_NEXT, name);
    // Unless that is another interposer's, which has no version, it is just one of libc's two.
    if (version != nullptr && found == dlvsym(RTLD_NEXT, name, other_version)) found = dlvsym(RTLD_NEXT, name, version);
    address.store(found, std::memory_order_relaxed);
    errno = saved_errno;
    return found;
}

void look_up_next_symbols() noexcept {
    for (NextSymbol& symbol : std::span(first_symbol, end_of_symbols)) symbol.get();
}

}  // namespace strobo::collector
