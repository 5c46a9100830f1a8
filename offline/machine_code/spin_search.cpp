#include "offline/machine_code/spin_search.h"

#include "offline/symbols/linkage.h"

namespace strobo::machine_code {
namespace {

/// By their starts.
using Functions = std::map<uint64_t, Extent>;

/// The addresses in the file's code that `find` picks.
template <typename Found>
std::vector<Found> found_in_code(const symbols::ElfFile& file, ByteSearch<Found> InstructionSet::*find) {
    std::vector<Found> all;
    const profile::Architecture architecture = architecture_of(file);
    if (architecture == profile::Architecture::other) return all;
    for (const auto& [address, bytes] : file.code()) (instruction_set(architecture).*find)(bytes, address, all);
    return all;
}

void add_function_at(const Image& image, uint64_t address, Functions& functions) {
    if (const std::optional<Extent> extent = image.extent_at(address)) functions.emplace(extent->start, *extent);
}

/// Those that call one of `entries`, or one of `names` through the loader.
Functions callers_of(const Image& image, const std::set<uint64_t>& entries, const SymbolNames& names) {
    Functions callers;
    if (entries.empty() && names.empty()) return callers;
    for (const auto [last_byte, target] : found_in_code(image.binary.file, &InstructionSet::find_calls)) {
        if (entries.contains(target) || (!names.empty() && names.contains(image.binary.linkage.callee_at(last_byte))))
            add_function_at(image, last_byte, callers);
    }
    return callers;
}

}  // namespace

bool may_read_counter(const symbols::ElfFile& file) {
    return !found_in_code(file, &InstructionSet::find_counter_readings).empty();
}

CounterUse search_for_counter(Image& image, const SymbolNames& foreign_readers) {
    SpinFinder finder(image, foreign_readers);
    Functions suspects = callers_of(image, {}, foreign_readers);
    for (const uint64_t address : found_in_code(image.binary.file, &InstructionSet::find_counter_readings))
        add_function_at(image, address, suspects);

    CounterUse use;
    for (int level = 0; level <= SpinFinder::kLevelsOfCalls; ++level) {
        std::set<uint64_t> readers;
        SymbolNames exported;
        for (const auto& [start, extent] : suspects) {
            use.has_spin = use.has_spin || finder.spins_in(extent).on_counter;
            if (!finder.is_counter_reader(extent)) continue;
            readers.insert(start);
            const symbols::Symbol* symbol = image.binary.symbols.starting_at(start);
            if (symbol != nullptr && symbol->exported) exported.emplace(symbol->name);
        }
        if (level < SpinFinder::kLevelsOfCalls) suspects = callers_of(image, readers, exported);
        use.readers.merge(exported);
    }
    return use;
}

bool has_spin_on_memory(Image& image) {
    Functions suspects;
    for (const uint64_t address : found_in_code(image.binary.file, &InstructionSet::find_short_loops))
        add_function_at(image, address, suspects);
    SpinFinder finder(image);
    return std::ranges::any_of(suspects, [&](const auto& one) { return finder.spins_in(one.second).on_memory; });
}

}  // namespace strobo::machine_code
