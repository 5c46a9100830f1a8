#include "collector/store/jit_symbols.h"

#include "collector/store/store.h"
#include "collector/store/writer.h"
#include "collector/system/this_process.h"
#include "collector/unwind/unwinder.h"

namespace strobo::collector {
namespace {

/// As GDB's manual lays it down. A new one goes to the front of the list.
struct JitEntry {
    uintptr_t next, previous, object;
    uint64_t bytes;
};

constexpr std::string_view kDescriptorName = "__jit_debug_descriptor";
constexpr size_t kDescriptorBytes = 24, kFirstLinkAt = 16;

/// Where the list's first link lies.
std::atomic<uintptr_t> jit_list;
std::atomic<uintptr_t> newest_stored_entry;
std::atomic<Nanoseconds> jit_symbols_stored_at;

uintptr_t newest_jit_entry() noexcept {
    const bool is_of_use = jit_list != 0 && met_generated_code.load(std::memory_order_relaxed);
    return is_of_use ? read_or_zero<uintptr_t>(jit_list) : 0;
}

template <typename Item>
Item item_in(const File& file, uint64_t offset) noexcept {
    Item item{};
    return file.read_at(offset, {reinterpret_cast<char*>(&item), sizeof item}).size() == sizeof item ? item : Item{};
}

/// The compiler may free the object meanwhile, so every read is checked.
class JitObject {
public:
    explicit JitObject(const JitEntry& entry) noexcept : entry_(entry), header_(item_at<ElfW(Ehdr)>(0)) {}

    void encode_functions(format::Message& message) const noexcept {
        if (std::memcmp(header_.e_ident, ELFMAG, SELFMAG) != 0) return;
        for (size_t number = 0; number < header_.e_shnum; ++number) {
            const ElfW(Shdr) table = section(number);
            if (table.sh_type != SHT_SYMTAB || table.sh_size > entry_.bytes) continue;
            const uint64_t names = section(table.sh_link).sh_offset;
            for (uint64_t at = 0; at < table.sh_size; at += sizeof(ElfW(Sym)))
                encode_function(item_at<ElfW(Sym)>(table.sh_offset + at), names, message);
        }
    }

private:
    template <typename Item>
    [[nodiscard]] Item item_at(uint64_t offset) const noexcept {
        return offset < entry_.bytes ? read_or_zero<Item>(entry_.object + offset) : Item{};
    }
    [[nodiscard]] ElfW(Shdr) section(size_t number) const noexcept {
        return item_at<ElfW(Shdr)>(header_.e_shoff + number * sizeof(ElfW(Shdr)));
    }

    void encode_function(const ElfW(Sym) & symbol, uint64_t names, format::Message& message) const noexcept {
        char name[1024];
        const uint64_t name_at = names + symbol.st_name;
        if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_size == 0 || symbol.st_shndx >= header_.e_shnum ||
            name_at >= entry_.bytes || message.bytes().size() > format::kMaxMessageBytes - 2 * sizeof name)
            return;
        const size_t room = std::min<size_t>(sizeof name, entry_.bytes - name_at);
        if (!copy_if_readable(name, entry_.object + name_at, room)) return;
        // The compiler has written each section's place in memory into its copy for the debugger.
        const uint64_t start = symbol.st_value + (header_.e_type == ET_REL ? section(symbol.st_shndx).sh_addr : 0);
        message.nested(format::JitSymbolsField::symbol, [&] {
            message.number(format::JitSymbolField::start, start);
            message.number(format::JitSymbolField::size, symbol.st_size);
            message.text(format::JitSymbolField::name, {name, strnlen(name, room)});
        });
    }

    JitEntry entry_;
    ElfW(Ehdr) header_;
};

}  // namespace

void look_for_jit_list(const ExportedSymbols& symbols) noexcept {
    if (jit_list != 0) return;
    const uintptr_t descriptor = symbols.find(kDescriptorName).start;
    if (descriptor != 0) jit_list = descriptor + kFirstLinkAt;
}

void look_for_jit_list(std::string_view path, const File& file, uintptr_t bias) noexcept {
    if (jit_list != 0 || !settings::base_name(path).starts_with("libllvmlite")) return;
    const auto header = item_in<ElfW(Ehdr)>(file, 0);
    const auto section = [&](size_t number) {
        return item_in<ElfW(Shdr)>(file, header.e_shoff + number * sizeof(ElfW(Shdr)));
    };
    ElfW(Shdr) table{};
    size_t data_section = 0;
    for (size_t number = 0; number < header.e_shnum; ++number) {
        const ElfW(Shdr) one = section(number);
        if (one.sh_type == SHT_SYMTAB) table = one;
        if (one.sh_type == SHT_PROGBITS && (one.sh_flags & SHF_WRITE) != 0) data_section = number;
    }
    const uint64_t names = section(table.sh_link).sh_offset;
    ElfW(Sym) symbols[512];
    for (uint64_t at = 0; at < table.sh_size; at += sizeof symbols) {
        const size_t wanted = std::min<uint64_t>(sizeof symbols, table.sh_size - at);
        const size_t bytes = file.read_at(table.sh_offset + at, {reinterpret_cast<char*>(symbols), wanted}).size();
        for (const auto& symbol : std::span(symbols, bytes / sizeof symbols[0])) {
            if (symbol.st_shndx != data_section || symbol.st_size != kDescriptorBytes) continue;
            char name[kDescriptorName.size() + 1];
            if (file.read_at(names + symbol.st_name, name) != std::string_view(kDescriptorName.data(), sizeof name))
                continue;
            jit_list = bias + symbol.st_value + kFirstLinkAt;
            return;
        }
    }
}

void ask_for_new_jit_symbols() noexcept {
    constexpr Nanoseconds kPause = 50 * kMillisecond;
    if (const uintptr_t newest = newest_jit_entry(); newest == 0 || newest == newest_stored_entry) return;
    note_unwritten(this_process.age());
    want_writer(jit_symbols_stored_at + kPause);
}

bool store_jit_symbols(PendingBlobs& pending) noexcept {
    const uintptr_t newest = newest_jit_entry();
    uintptr_t link = newest;
    // A list that changes meanwhile could lead in a circle.
    size_t entries_left = 100'000;
    const auto has_more = [&] { return link != 0 && link != newest_stored_entry && entries_left > 0; };
    const auto fill = [&](format::Message& message) {
        for (; has_more() && message.bytes().size() < format::kMaxMessageBytes / 2; --entries_left) {
            const auto entry = read_or_zero<JitEntry>(link);
            JitObject(entry).encode_functions(message);
            link = entry.next;
        }
    };
    if (!has_more()) return true;
    while (has_more()) {
        if (!pending.add(format::BlobKind::jit_symbols, fill)) return false;
    }
    newest_stored_entry = newest;
    jit_symbols_stored_at = this_process.age();
    return true;
}

void forget_jit_symbols() noexcept { newest_stored_entry = jit_symbols_stored_at = 0; }

}  // namespace strobo::collector
