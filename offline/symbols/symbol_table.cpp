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

/// Inline functions of C++ also leave local copies, which are all the same function.
bool can_be_static(std::string_view stem) {
    if (rust_name(stem)) return false;
    return !stem.starts_with("_Z") || stem.starts_with("_ZL") || stem.find("_GLOBAL__N_") != std::string_view::npos;
}

}  // namespace

SymbolTable::SymbolTable(const ElfFile& file, Folding folding) : folding_(folding) {
    const int count = dwfl_module_getsymtab(file.module());
    entries_.reserve(std::max(count, 0));
    uint32_t file_source = 0;
    for (int i = 1; i < count; ++i) {
        GElf_Sym entry;
        GElf_Addr address = 0;
        GElf_Word section = 0;
        const char* name = dwfl_module_getsym_info(file.module(), i, &entry, &address, &section, nullptr, nullptr);
        // With -flto, GCC has symbols in sections that are never loaded, whose offsets look like addresses.
        constexpr GElf_Word kNotLoaded = -1;
        if (name == nullptr || section == kNotLoaded) continue;
        const int type = GELF_ST_TYPE(entry.st_info);
        if (type == STT_FILE) {
            file_source = static_cast<uint32_t>(sources_.size());
            std::string_view& source = sources_.emplace_back(name);
            source.remove_prefix(source.rfind('/') + 1);
        }
        // Names with a dollar sign mark where code starts on Arm.
        const bool is_code = type == STT_FUNC || type == STT_GNU_IFUNC || (type == STT_NOTYPE && name[0] != '$');
        if (!is_code || entry.st_name == 0 || entry.st_shndx == SHN_UNDEF || entry.st_shndx == SHN_ABS) continue;
        const bool exported = GELF_ST_BIND(entry.st_info) != STB_LOCAL;
        has_local_symbols_ |= !exported && !sources_[file_source].empty();
        auto source = exported ? 0 : file_source;
        if (const std::string_view mark = lto_mark_of(name); !mark.empty()) {
            source = static_cast<uint32_t>(sources_.size());
            sources_.push_back(mark);
        }
        entries_.push_back({address, entry.st_size, name, source, exported});
    }
    std::ranges::sort(entries_, {}, &Entry::address);
    reaches_.reserve(entries_.size());
    for (const Entry& entry : entries_)
        reaches_.push_back(std::max(reaches_.empty() ? 0 : reaches_.back(), entry.address + entry.size));
}

const Symbol& SymbolTable::best_at(uint64_t address) const {
    if (const auto known = best_.find(address); known != best_.end()) return known->second;
    std::vector<Symbol> aliases;
    for (const Entry& entry : std::span(std::ranges::lower_bound(entries_, address, {}, &Entry::address),
                                        std::ranges::upper_bound(entries_, address, {}, &Entry::address))) {
        const std::string_view name = entry.name;
        aliases.push_back({address, entry.size, name, sources_[entry.source], entry.exported,
                           name.starts_with("PMPI_") || name.starts_with("pmpi_")});
    }
    std::ranges::sort(aliases, {}, [](const Symbol& alias) { return preference_of(alias); });
    Symbol best = aliases.front();
    best.mpi_binding = std::ranges::any_of(aliases, &Symbol::mpi_binding);
    if (aliases.size() > 1 && !best.mpi_binding) best.folded = folded_among(aliases, folding_);
    return best_.emplace(address, std::move(best)).first->second;
}

const Symbol* SymbolTable::shown_symbol(const Entry& entry) const {
    const auto is_it = [&](const Symbol& symbol) {
        return symbol.name.data() == entry.name && symbol.source == sources_[entry.source];
    };
    const Symbol& best = best_at(entry.address);
    if (is_it(best)) return &best;
    const auto folded = std::ranges::find_if(best.folded, is_it);
    return folded != best.folded.end() ? &*folded : nullptr;
}

const Symbol* SymbolTable::covering(uint64_t address) const {
    size_t next = std::ranges::upper_bound(entries_, address, {}, &Entry::address) - entries_.begin();
    for (; next > 0 && reaches_[next - 1] > address; --next) {
        const Entry& entry = entries_[next - 1];
        if (address - entry.address >= entry.size) continue;
        if (const Symbol& best = best_at(entry.address); address - best.address < best.size) return &best;
    }
    return nullptr;
}

const Symbol* SymbolTable::starting_at(uint64_t address) const {
    return std::ranges::binary_search(entries_, address, {}, &Entry::address) ? &best_at(address) : nullptr;
}

const Symbol* SymbolTable::label_before(uint64_t address) const {
    const auto next = std::ranges::upper_bound(entries_, address, {}, &Entry::address);
    if (!has_local_symbols_ || next == entries_.begin()) return nullptr;
    const Symbol& last = best_at(std::prev(next)->address);
    return last.size == 0 ? &last : nullptr;
}

std::vector<const Symbol*> SymbolTable::all() const {
    std::vector<const Symbol*> symbols;
    for (const Entry& entry : entries_) {
        if (symbols.empty() || symbols.back()->address != entry.address) symbols.push_back(&best_at(entry.address));
    }
    return symbols;
}

NameOrder& SymbolTable::name_order() const {
    if (name_order_) return *name_order_;
    std::vector<const char*> names(entries_.size());
    std::ranges::transform(entries_, names.begin(), &Entry::name);
    return name_order_.emplace(std::move(names));
}

std::vector<const Symbol*> SymbolTable::namesakes_of(std::string_view stem) const {
    std::vector<const Symbol*> symbols;
    for (auto [position, end] = name_order().positions_of(stem); position < end; ++position) {
        if (const Symbol* symbol = shown_symbol(entries_[name_order().at(position)])) symbols.push_back(symbol);
    }
    return symbols;
}

bool SymbolTable::exports(std::string_view stem) const {
    return !stem.empty() && std::ranges::any_of(namesakes_of(stem), [&](const Symbol* symbol) {
        return symbol->exported && symbol == &best_at(symbol->address) && stem_of(symbol->name) == stem;
    });
}

const Symbol* SymbolTable::exported_as(std::string_view symbol) const {
    for (auto [position, end] = name_order().positions_of(stem_of(symbol)); position < end; ++position) {
        const Entry& entry = entries_[name_order().at(position)];
        if (entry.exported && stem_of(entry.name) == stem_of(symbol)) return &best_at(entry.address);
    }
    return nullptr;
}

bool SymbolTable::is_overloaded(std::string_view stem) const {
    const ReadableName name = readable_name(stem);
    NameOrder& order = name_order();
    // A step back from the first position wraps round, and so ends the walk too.
    const auto finds_other_parameters = [&](size_t position, int step) {
        for (; position < order.size(); position += step) {
            const Symbol* symbol = shown_symbol(entries_[order.at(position)]);
            if (symbol == nullptr) continue;
            const ReadableName other = readable_name(symbol->name);
            if (other.function != name.function) return false;
            if (other.parameters != name.parameters) return true;
        }
        return false;
    };
    const size_t here = order.positions_of(stem).first;
    return finds_other_parameters(here, 1) || finds_other_parameters(here - 1, -1);
}

bool SymbolTable::has_several_owners(std::string_view stem) const {
    std::set<std::string_view> sources;
    bool global = false;
    bool whole_local = false;  // A global function's cold part is local too.
    for (const Symbol* other : namesakes_of(stem)) {
        if (other->source.empty()) {
            global = true;
        } else {
            sources.insert(other->source);
            whole_local |= other->name == stem;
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

std::set<std::string> SymbolTable::names_in_series_of(const Symbol& symbol) const {
    if (!numbered_) {
        numbered_.emplace();
        for (const Entry& entry : entries_) {
            if (may_be_numbered(entry.name)) numbered_->add(stem_of(entry.name), &entry);
        }
    }
    std::set<std::string> names;
    for (const Entry* entry : numbered_->of(stem_of(symbol.name)))
        names.insert(distinct_name(entry->name, sources_[entry->source]));
    return names;
}

}  // namespace strobo::symbols
