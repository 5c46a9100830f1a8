#include "offline/symbols/binary.h"

#include <fmt/format.h>

#include <algorithm>

#include "offline/symbols/debug_info.h"
#include "offline/symbols/libraries.h"
#include "offline/symbols/linkage.h"
#include "offline/symbols/names.h"

namespace strobo::symbols {
namespace {

/// The name has parameters too if the function is overloaded.
bool is_name_of(std::string_view name, std::string_view symbol) {
    const ReadableName readable = readable_name(symbol);
    return name == readable.function || name == readable.function + readable.parameters;
}

}  // namespace

struct Binary::Contents {
    Contents(std::unique_ptr<ElfFile> opened, std::string_view file_name)
        : file(std::move(opened)), symbols(*file, folding_of(*file, file_name)), linkage(*file, symbols) {}

    std::unique_ptr<ElfFile> file;
    SymbolTable symbols;
    Linkage linkage;
    const bool is_linked_by_gold = symbols::is_linked_by_gold(*file);
    std::optional<DebugInfo> debug_info;
    std::unordered_map<const Symbol*, std::string> names;
    std::unordered_map<const Symbol*, profile::Numbering> numberings;

    const std::string& name_of(const Symbol& symbol) {
        const auto [place, added] = names.try_emplace(&symbol);
        if (added) place->second = symbols.full_name(symbol);
        return place->second;
    }

    /// Where the symbol has only a number to tell it from its namesakes, `described` may say more.
    std::string name_with_debug_info(const Symbol& symbol, const SourceFrame& described) {
        if (described.function.empty() || !symbol.folded.empty()) return name_of(symbol);
        if (is_nested_function(symbol.name)) return described.function;
        const std::string_view path = described.definition.file;
        if (path.empty() || lto_mark_of(symbol.name).empty()) return name_of(symbol);
        return symbols.distinct_name(symbol.name, path.substr(path.rfind('/') + 1));
    }

    /// Debug information also knows those of a series that were inlined.
    void rename(SourceFrame& frame, const Symbol& symbol, std::string name) {
        if (name != frame.function || frame.numbering.count == 0) {
            const auto [known, is_new] = numberings.try_emplace(&symbol);
            if (is_new && !profile::series_of(name).empty())
                known->second = profile::numbering_of(name_of(symbol), symbols.names_in_series_of(symbol));
            frame.numbering = known->second;
        }
        frame.function = std::move(name);
    }

    /// gold drops the symbols of the static functions that it folds, and leaves their debug information. Empty unless
    /// that has more names than the symbols do.
    std::string names_of_folded_statics(const Symbol& symbol) {
        if (!is_linked_by_gold || !debug_info) return "";
        const std::set<std::string> twins = debug_info->functions_starting_at(symbol.address);
        return twins.size() > symbol.folded.size() + 1 ? fmt::format("{}", fmt::join(twins, kBetweenFoldedNames)) : "";
    }

    /// Assembly code may have neither sizes nor unwind entries, and then runs from one label to the next.
    [[nodiscard]] const Symbol* label_of(uint64_t address) const {
        const Symbol* label = symbols.label_before(address);
        // The start-up code that compilers add has such symbols too, and may precede a stripped object's code.
        const bool fits =
            label != nullptr && !label->source.starts_with("crt") && file->in_one_section(label->address, address);
        return fits ? label : nullptr;
    }

    /// The vDSO's entry points can be bare jumps to functions that have no symbol.
    [[nodiscard]] const Symbol* only_jump_to(uint64_t address) const {
        std::vector<const Symbol*> jumps = symbols.all();
        std::erase_if(jumps, [&](const Symbol* symbol) { return linkage.jump_target(*symbol) != address; });
        return jumps.size() == 1 ? jumps.front() : nullptr;
    }
};

Binary::Binary(Identity identity, const BinaryFinder& finder, Detail detail, std::atomic<size_t>& opened)
    : identity_(std::move(identity)),
      finder_(finder),
      detail_(detail),
      module_{identity_.path.substr(identity_.path.rfind('/') + 1), identity_.path, identity_.build_id,
              is_system_path(identity_.mapped_path())},
      opened_(opened) {
    // The insides of these libraries are of no use to their callers, and glibc's DWARF takes long to unpack.
    if (library_named(module_.name) != Library::other) detail_.inlined = false;
}

Binary::~Binary() = default;

void Binary::open() {
    auto file = finder_.open(identity_);
    if (!file) {
        loss_ = Loss::file_gone;
        return;
    }
    contents_ = std::make_unique<Contents>(std::move(file), module_.name);
    if (detail_.inlined || detail_.lines)
        contents_->debug_info.emplace(*contents_->file, contents_->symbols, debug_findings_);
}

std::string Binary::name_by_offset(uint64_t offset) const { return fmt::format("{}+{:#x}", module_.name, offset); }

bool Binary::exports(const std::string& stem) {
    const std::lock_guard lock(mutex_);
    return listed_exports_ ? listed_exports_->contains(stem) : contents_ && contents_->symbols.exports(stem);
}

void Binary::close() {
    const auto asks_for_exports = [](const Site& site) { return site.exports != nullptr; };
    if (contents_ && !listed_exports_ && std::ranges::any_of(sites_, asks_for_exports)) {
        listed_exports_.emplace();
        for (const Symbol* symbol : contents_->symbols.all()) {
            if (symbol->exported) listed_exports_->emplace(stem_of(symbol->name));
        }
    }
    contents_.reset();
}

/// Leaves DWARF's name in place if the symbols have none.
void Binary::name_by_symbol(uint64_t offset, Site& site) {
    std::string& name = site.frames[0].function;
    const Symbol* symbol = contents_->symbols.covering(offset);
    if (const auto stub = symbol != nullptr ? std::nullopt : contents_->linkage.stub_at(offset)) {
        name = stub->empty() ? "[plt]" : readable_name(*stub).function + "@plt";
        return;
    }
    const auto entry_start = symbol != nullptr ? symbol->address : contents_->file->unwind_entry_start(offset);
    const uint64_t start = entry_start.value_or(offset);
    if (symbol == nullptr) {
        symbol = contents_->symbols.starting_at(start);
        if (symbol != nullptr && symbol->size != 0) symbol = nullptr;
    }
    if (symbol == nullptr && !entry_start && name.empty()) symbol = contents_->label_of(offset);
    if (symbol == nullptr && module_.name == kVdso) symbol = contents_->only_jump_to(start);
    if (symbol != nullptr) {
        const std::string twins = contents_->names_of_folded_statics(*symbol);
        contents_->rename(site.frames[0], *symbol,
                          !twins.empty() ? twins : contents_->name_with_debug_info(*symbol, site.frames[0]));
        site.mpi_binding = symbol->mpi_binding;
        // What is inlined into one of the folded functions need not have that name in the one that was called.
        if (!symbol->folded.empty() || !twins.empty()) site.frames.resize(1);
    } else if (name.empty()) {
        name = name_by_offset(start);
        site.exports = &exports_;
        size_t size = 0;
        elf_rawfile(contents_->file->elf(), &size);
        if (contents_->file->is_memory_image()) {
            loss_ = Loss::only_in_memory;
        } else if (size < identity_.size) {
            loss_ = Loss::file_stripped;
        }
    }
}

Site Binary::look_up(uint64_t offset) {
    if (!contents_ && loss_ != Loss::file_gone) open();
    if (!contents_) return {&module_, {{name_by_offset(offset)}}};
    Site site{&module_};
    if (contents_->debug_info) site.frames = contents_->debug_info->frames_at(offset);
    if (site.frames.empty() || !detail_.inlined) site.frames.resize(1);
    site.callee = contents_->linkage.callee_at(offset);
    // Findings name the lines that call the allocator, I/O and MPI. These are few, so they add few nodes.
    if (!detail_.lines && (site.callee.empty() || module_.system)) {
        for (SourceFrame& frame : site.frames) frame.line = {};
    }
    name_by_symbol(offset, site);
    if (!module_.system && library_named(module_.name) == Library::other) {
        site.tail_calls = &tail_calls_;
        if (const Symbol* symbol = contents_->symbols.covering(offset)) site.function_address = symbol->address;
        const std::optional<uint64_t> target = contents_->linkage.call_target_at(offset);
        if (target && contents_->symbols.starting_at(*target) != nullptr) site.called_address = *target;
    }
    return site;
}

std::vector<const Site*> Binary::tail_calls_between(const Site& caller, const Site* reached) {
    // Most calls lead straight to the next frame, and are not worth opening a closed file for.
    const bool is_direct = caller.called_address != 0;
    if (reached != nullptr && reached->module == &module_ &&
        (is_direct ? caller.called_address == reached->function_address
                   : is_name_of(reached->frames[0].function, caller.callee)))
        return {};
    const std::lock_guard lock(mutex_);
    if (!contents_ && loss_ != Loss::file_gone) open();
    if (!contents_) return {};
    const SymbolTable& symbols = contents_->symbols;
    const auto is_reached = [&](const Symbol& function) {
        return reached != nullptr && reached->module == &module_ &&
               known_site(function.address).frames[0].function == reached->frames[0].function;
    };
    const Symbol* function =
        is_direct ? symbols.starting_at(caller.called_address) : symbols.exported_as(caller.callee);
    constexpr size_t kLongestChain = 8;
    std::vector<const Site*> sites;
    while (function != nullptr && !is_reached(*function) && sites.size() < kLongestChain) {
        const std::vector<Linkage::Jump> jumps = contents_->linkage.jumps_out_of(*function);
        // Such as the function that chooses among clones.
        if (jumps.empty()) break;
        const Symbol* next = symbols.starting_at(jumps[0].target);
        const bool leads_on = next != nullptr ? stem_of(next->name) != stem_of(function->name)
                                              : !contents_->linkage.callee_at(jumps[0].last_byte).empty();
        // The loader may have bound the symbol to a namesake in another library, with other jumps.
        if (is_direct && jumps.size() == 1 && leads_on) {
            sites.push_back(&known_site(jumps[0].last_byte));
            function = next;
        } else {
            SourceFrame frame = known_site(function->address).frames[0];
            frame.line = {};
            sites.push_back(&*sites_.insert({&module_, {frame}}).first);
            break;
        }
    }
    if (!warm_) close();
    return sites;
}

const Site& Binary::known_site(uint64_t offset) {
    const Site*& site = by_offset_[offset];
    if (site == nullptr) site = &*sites_.insert(look_up(offset)).first;
    return *site;
}

const Site& Binary::site_at(uint64_t offset) {
    const std::lock_guard lock(mutex_);
    return known_site(offset);
}

void Binary::prepare(const std::vector<uint64_t>& offsets) {
    // Each has up to three descriptors, and the usual limit is 1,024.
    constexpr size_t kMostKeptOpen = 200;
    const std::lock_guard lock(mutex_);
    for (const uint64_t offset : offsets) known_site(offset);
    if (!warm_) warm_ = loss_ == Loss::file_gone || opened_++ < kMostKeptOpen;
    if (!warm_) close();
}

void Binary::inspect(const std::function<void(const Insides&)>& use) {
    const std::lock_guard lock(mutex_);
    if (!contents_ && loss_ != Loss::file_gone) open();
    if (!contents_) return;
    auto& debug_info = contents_->debug_info;
    use({*contents_->file, contents_->symbols, contents_->linkage, debug_info ? &*debug_info : nullptr});
    if (!warm_) contents_.reset();
}

Binary& Binaries::get(const Identity& identity) {
    const std::array key{identity.path, kept_name(identity), identity.real_path};
    const std::lock_guard lock(mutex_);
    return binaries_.try_emplace(key, identity, finder_, detail_, opened_).first->second;
}

std::vector<const Binary*> Binaries::all() {
    const std::lock_guard lock(mutex_);
    std::vector<const Binary*> all;
    for (const auto& [key, binary] : binaries_) all.push_back(&binary);
    return all;
}

}  // namespace strobo::symbols
