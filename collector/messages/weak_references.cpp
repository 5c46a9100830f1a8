// A program can ask whether an MPI function exists by a weak reference to it, and our wrapper would make it think so.
// mpi4py does that to choose between MPI_Send_c and MPI_Send. So a weak reference that the loader has bound to a
// wrapper with nothing behind it is set back to null, before any code of its object runs.

#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>

#include "collector/messages/loaded_objects.h"
#include "runtime/safe/amount_hooks/start_hooks.h"

namespace strobo::messages {
namespace {

/// The loader has made the whole pages of this segment read-only, after it had written to them.
bool is_protected(const LoadedObject& object, Word page, Word page_size) noexcept {
    for (const ElfW(Phdr) & segment : object.segments) {
        const Word begin = object.bias + segment.p_vaddr;
        if (segment.p_type == PT_GNU_RELRO)
            return page >= (begin & -page_size) && page < ((begin + segment.p_memsz) & -page_size);
    }
    return false;
}

void clear_reference(const LoadedObject& object, Word* place) noexcept {
    const auto page_size = static_cast<Word>(sysconf(_SC_PAGESIZE));
    const Word page = reinterpret_cast<Word>(place) & -page_size;
    const bool unlocks = is_protected(object, page, page_size);
    if (unlocks && mprotect(reinterpret_cast<void*>(page), page_size, PROT_READ | PROT_WRITE) != 0) return;
    *place = 0;
    if (unlocks) mprotect(reinterpret_cast<void*>(page), page_size, PROT_READ);
}

void clear_false_references(const LoadedObject& object) noexcept {
    const auto* relocations = object.dynamic_table<ElfW(Rela)>(DT_RELA);
    // With text relocations, a reference may lie in the code.
    if (relocations == nullptr || (object.dynamic_value(DT_FLAGS) & DF_TEXTREL) != 0) return;
    const auto* symbols = object.dynamic_table<ElfW(Sym)>(DT_SYMTAB);
    const auto* names = object.dynamic_table<char>(DT_STRTAB);
    const LoadedObject ours = our_object();
    // The relative ones come first, and name no symbol.
    for (const ElfW(Rela) & relocation : std::span(relocations, object.dynamic_value(DT_RELASZ) / sizeof *relocations)
                                             .subspan(object.dynamic_value(DT_RELACOUNT))) {
        const ElfW(Sym)& symbol = symbols[ELF64_R_SYM(relocation.r_info)];
        if (ELF64_ST_BIND(symbol.st_info) != STB_WEAK || symbol.st_shndx != SHN_UNDEF) continue;
        const std::string_view name = names + symbol.st_name;
        if (!name.starts_with("MPI_") && !name.starts_with("PMPI_")) continue;
        auto* place = reinterpret_cast<Word*>(object.bias + relocation.r_offset);
        if (ours.holds(*place) && first_definition_elsewhere(name.data()) == nullptr) clear_reference(object, place);
    }
}

}  // namespace
}  // namespace strobo::messages

void strobo_prepare_for_messages_v1(uintptr_t code) noexcept {
    const int saved_errno = errno;
    if (const auto object = strobo::messages::loaded_object_at(code)) strobo::messages::clear_false_references(*object);
    errno = saved_errno;
}
