#include "offline/symbols/symbol_table.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <span>
#include <tuple>

#include "offline/symbols/names.h"
#include "offline/symbols/rust_names.h"

namespace strobo::symbols {
namespace {

/// Lower is better: "read" before "__read" before "__GI___libc_read".
auto preference_of(const Symbol& symbol) {
    const std::string_view stem = symbol.name.substr(0, symbol.name.find('@'));
    return std::tuple(symbol.size == 0, !symbol.exported, stem.find_first_not_of('_'), stem.size(), stem);
}

/// A method's qualifiers come before its name in the mangling.
std::string_view overload_key(std::string_view stem) {
    return stem.starts_with("_ZN") ? stem.substr(std::min(stem.size(), stem.find_first_not_of("VKRO", 3))) : stem;
}

/// Inline functions of C++ also leave local copies, which are all the same function.
bool can_be_static(std::string_view stem) {
    if (rust_name(stem)) return false;
    return !stem.starts_with("_Z") || stem.starts_with("_ZL") || stem.find("_GLOBAL__N_") != std::string_view::npos;
}

}  // namespace

SymbolTable::SymbolTable(const ElfFile& file, Folding folding) {
    std::string_view source;
    for (int i = 1, count = dwfl_module_getsymtab(file.module()); i < count; ++i) {
        GElf_Sym entry;
        GElf_Addr address = 0;
        GElf_Word section = 0;
        const char* text = dwfl_module_getsym_info(file.module(), i, &entry, &address, &section, nullptr, nullptr);
        // With -flto, GCC has symbols in sections that are never loaded, whose offsets look like addresses.
        constexpr GElf_Word kNotLoaded = -1;
        if (text == nullptr || section == kNotLoaded) continue;
        const std::string_view name = text;
        const int type = GELF_ST_TYPE(entry.st_info);
        if (type == STT_FILE) source = name.substr(name.rfind('/') + 1);
        // Names with a dollar sign mark where code starts on Arm.
        const bool is_code =
            type == STT_FUNC || type == STT_GNU_IFUNC || (type == STT_NOTYPE && !name.starts_with('$'));
        if (!is_code || name.empty() || entry.st_shndx == SHN_UNDEF || entry.st_shndx == SHN_ABS) continue;
        const bool exported = GELF_ST_BIND(entry.st_info) != STB_LOCAL;
        has_local_symbols_ |= !exported && !source.empty();
        symbols_.push_back({address, entry.st_size, name, exported ? "" : source, exported,
                            name.starts_with("PMPI_") || name.starts_with("pmpi_")});
    }
    keep_best_aliases(folding);
    const auto add_stem = [&](const Symbol& symbol) {
        const std::string_view stem = stem_of(symbol.name);
        stems_.push_back({overload_key(stem), stem, &symbol});
    };
    for (const Symbol& symbol : symbols_) {
        reaches_.push_back(std::max(reaches_.empty() ? 0 : reaches_.back(), symbol.address + symbol.size));
        add_stem(symbol);
        for (const Symbol& other : symbol.folded) add_stem(other);
    }
    std::ranges::sort(stems_, {}, &Stem::key);
}

void SymbolTable::keep_best_aliases(Folding folding) {
    std::ranges::sort(symbols_, [](const Symbol& a, const Symbol& b) {
        return a.address != b.address ? a.address < b.address : preference_of(a) < preference_of(b);
    });
    std::vector<Symbol> kept;
    for (auto first = symbols_.begin(); first != symbols_.end();) {
        const auto elsewhere = [&](const Symbol& symbol) { return symbol.address != first->address; };
        const std::span aliases(first, std::find_if(first, symbols_.end(), elsewhere));
        Symbol& best = kept.emplace_back(*first);
        best.mpi_binding = std::ranges::any_of(aliases, &Symbol::mpi_binding);
        if (aliases.size() > 1 && !best.mpi_binding) best.folded = folded_among(aliases, folding);
        first += std::ssize(aliases);
    }
    symbols_ = std::move(kept);
}

const Symbol* SymbolTable::covering(uint64_t address) const {
    size_t next = std::ranges::upper_bound(symbols_, address, {}, &Symbol::address) - symbols_.begin();
    for (; next > 0 && reaches_[next - 1] > address; --next) {
        const Symbol& symbol = symbols_[next - 1];
        if (address - symbol.address < symbol.size) return &symbol;
    }
    return nullptr;
}

const Symbol* SymbolTable::starting_at(uint64_t address) const {
    const auto found = std::ranges::lower_bound(symbols_, address, {}, &Symbol::address);
    return found != symbols_.end() && found->address == address ? &*found : nullptr;
}

const Symbol* SymbolTable::label_before(uint64_t address) const {
    const auto next = std::ranges::upper_bound(symbols_, address, {}, &Symbol::address);
    return has_local_symbols_ && next != symbols_.begin() && std::prev(next)->size == 0 ? &*std::prev(next) : nullptr;
}

bool SymbolTable::is_overloaded(std::string_view stem) const {
    const ReadableName name = readable_name(stem);
    const auto here = std::ranges::lower_bound(stems_, overload_key(stem), {}, &Stem::key);
    const auto finds_other_parameters = [&](auto next, auto end) {
        for (; next != end; ++next) {
            const ReadableName other = readable_name(next->text);
            if (other.function != name.function) return false;
            if (other.parameters != name.parameters) return true;
        }
        return false;
    };
    return finds_other_parameters(here, stems_.end()) ||
           finds_other_parameters(std::make_reverse_iterator(here), stems_.rend());
}

bool SymbolTable::has_several_owners(std::string_view stem) const {
    std::set<std::string_view> sources;
    bool global = false;
    bool whole_local = false;  // A global function's cold part is local too.
    const auto key = overload_key(stem);
    const auto first = std::ranges::lower_bound(stems_, key, {}, &Stem::key);
    for (const Stem& other : std::span(first, std::ranges::upper_bound(stems_, key, {}, &Stem::key))) {
        if (other.symbol->source.empty()) {
            global = true;
        } else {
            sources.insert(other.symbol->source);
            whole_local |= other.symbol->name == stem;
        }
    }
    return sources.size() > 1 || (global && whole_local);
}

std::string SymbolTable::distinct_name(std::string_view symbol, std::string_view source) const {
    const std::string_view stem = stem_of(symbol);
    ReadableName name = readable_name(stem);
    if (!name.parameters.empty() && is_overloaded(stem)) name.function += name.parameters;
    name.function += name.region;
    if (!source.empty() && can_be_static(stem) && has_several_owners(stem))
        name.function += fmt::format(" ({})", source);
    return name.function;
}

std::string SymbolTable::full_name(const Symbol& symbol) const {
    std::set<std::string> names{distinct_name(symbol.name, symbol.source)};
    for (const Symbol& other : symbol.folded) names.insert(distinct_name(other.name, other.source));
    // For old ABIs, GCC adds aliases whose faulty mangling can't be read.
    const auto is_unreadable = [](const std::string& name) { return name.starts_with("_Z"); };
    if (!std::ranges::all_of(names, is_unreadable)) std::erase_if(names, is_unreadable);
    std::string joined;
    for (const std::string& name : names) joined.append(joined.empty() ? "" : kBetweenFoldedNames).append(name);
    return joined;
}

}  // namespace strobo::symbols
