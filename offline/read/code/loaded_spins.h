#pragma once
// A spin that no tick lands in can lie in any binary that a process has loaded, and be reached through a pointer.

#include <mutex>

#include "offline/machine_code/spin_search.h"

namespace strobo::read {

struct LoadedBinary {
    profile::Module module;
    symbols::Binary* sampled = nullptr;  ///< The others are read from their paths, as they are now.
};

/// Searches each binary of a run once. Any thread may call it.
class LoadedSpins {
public:
    /// Each gives the first of a process's binaries that has such a spin, or null.
    const LoadedBinary* on_counter(std::span<const LoadedBinary> binaries);
    const LoadedBinary* on_memory(std::span<const LoadedBinary> binaries);

private:
    using Key = std::pair<std::string, const symbols::Binary*>;

    const machine_code::CounterUse& counter_use(const LoadedBinary& binary,
                                                const machine_code::SymbolNames& foreign_readers);

    std::mutex mutex_;
    std::map<std::pair<Key, machine_code::SymbolNames>, machine_code::CounterUse> counter_uses_;
    std::map<Key, bool> has_spin_on_memory_;
};

}  // namespace strobo::read
