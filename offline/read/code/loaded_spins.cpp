#include "offline/read/code/loaded_spins.h"

#include "offline/call_tree/code_kinds.h"
#include "offline/symbols/linkage.h"

namespace strobo::read {
namespace {

bool is_own(const LoadedBinary& binary) { return binary.module.kind == profile::CodeKind::own; }

/// Calls `search(image)`, unless the file is gone or `is_promising(file)` is false.
template <typename IsPromising, typename Search>
void search_binary(const LoadedBinary& binary, IsPromising is_promising, Search search) {
    const auto search_insides = [&](const symbols::Binary::Insides& insides) {
        machine_code::Image image(insides);
        search(image);
    };
    if (binary.sampled != nullptr) return binary.sampled->inspect(search_insides);
    const std::unique_ptr<symbols::ElfFile> file = symbols::ElfFile::open(binary.module.path);
    if (!file || !is_promising(*file)) return;
    const symbols::SymbolTable symbols(*file, {});
    search_insides({*file, symbols, symbols::Linkage(*file, symbols), nullptr});
}

}  // namespace

const machine_code::CounterUse& LoadedSpins::counter_use(const LoadedBinary& binary,
                                                         const machine_code::SymbolNames& foreign_readers) {
    const auto [known, added] = counter_uses_.try_emplace({{binary.module.path, binary.sampled}, foreign_readers});
    machine_code::CounterUse& use = known->second;
    if (!added) return use;
    search_binary(
        binary,
        [&](const symbols::ElfFile& file) { return !foreign_readers.empty() || machine_code::may_read_counter(file); },
        [&](machine_code::Image& image) { use = machine_code::search_for_counter(image, foreign_readers); });
    return use;
}

const LoadedBinary* LoadedSpins::on_counter(std::span<const LoadedBinary> binaries) {
    const std::lock_guard lock(mutex_);
    machine_code::SymbolNames readers;
    for (const LoadedBinary& binary : binaries) {
        // Runtimes and numerical libraries spin only for other threads, and a pace of those is found where it is set.
        if (!is_own(binary) && !call_tree::is_unknown_library(binary.module)) continue;
        const machine_code::CounterUse& use = counter_use(binary, {});
        if (use.has_spin) return &binary;
        readers.insert(use.readers.begin(), use.readers.end());
    }
    for (const LoadedBinary& binary : binaries) {
        if (is_own(binary) && counter_use(binary, readers).has_spin) return &binary;
    }
    return nullptr;
}

const LoadedBinary* LoadedSpins::on_memory(std::span<const LoadedBinary> binaries) {
    // One library in twelve has a lock that spins, and an interpreter loads dozens.
    const auto is_own_program = [](const LoadedBinary& one) { return is_own(one) && !one.module.is_library(); };
    if (std::ranges::none_of(binaries, is_own_program)) return nullptr;
    const std::lock_guard lock(mutex_);
    for (const LoadedBinary& binary : binaries) {
        if (!is_own(binary)) continue;
        const auto [known, added] = has_spin_on_memory_.try_emplace({binary.module.path, binary.sampled});
        bool& has_spin = known->second;
        if (added) {
            search_binary(
                binary, [](const symbols::ElfFile&) { return true; },
                [&](machine_code::Image& image) { has_spin = machine_code::has_spin_on_memory(image); });
        }
        if (has_spin) return &binary;
    }
    return nullptr;
}

}  // namespace strobo::read
