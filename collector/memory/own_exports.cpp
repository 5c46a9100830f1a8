#include "collector/memory/own_exports.h"

#include <link.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include <algorithm>
#include <span>

#include "runtime/safe/kernel/raw_call.h"

// The linker's name for the start of this library.
extern "C" {
[[gnu::visibility("hidden")]] extern const char library_start[] asm("__ehdr_start");
}

namespace strobo::memory {
namespace {

template <typename Type>
Type* own_table(ElfW(Sxword) tag) noexcept {
    const ElfW(Dyn)* entry = _DYNAMIC;
    while (entry->d_tag != tag) ++entry;
    // Whether the loader has relocated the entry depends on how the library was linked.
    const auto start = reinterpret_cast<uintptr_t>(library_start);
    return reinterpret_cast<Type*>(entry->d_un.d_ptr + (entry->d_un.d_ptr < start ? start : 0));
}

}  // namespace

void withdraw_exports(const char* prefix, std::initializer_list<std::string_view> except) noexcept {
    const std::span symbols(own_table<ElfW(Sym)>(DT_SYMTAB), own_table<const ElfW(Word)>(DT_HASH)[1]);
    const uintptr_t page = reinterpret_cast<uintptr_t>(symbols.data()) & ~(getauxval(AT_PAGESZ) - 1);
    const size_t bytes = reinterpret_cast<uintptr_t>(symbols.data() + symbols.size()) - page;
    if (raw_call(SYS_mprotect, page, bytes, PROT_READ | PROT_WRITE) != 0) return;
    for (ElfW(Sym) & symbol : symbols) {
        const std::string_view name = own_table<const char>(DT_STRTAB) + symbol.st_name;
        if (!name.starts_with(prefix) || std::ranges::count(except, name) > 0) continue;
        symbol.st_value = 0;
        symbol.st_shndx = SHN_UNDEF;
    }
    raw_call(SYS_mprotect, page, bytes, PROT_READ);
}

}  // namespace strobo::memory
