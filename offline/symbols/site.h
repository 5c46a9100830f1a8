#pragma once

#include <compare>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "offline/profile/profile.h"

namespace strobo::symbols {

/// A place in the source. The file is empty and the number 0 when unknown.
struct SourceLine {
    std::string file;
    uint32_t number = 0;
    std::strong_ordering operator<=>(const SourceLine&) const = default;
};

struct SourceFrame {
    std::string function;
    SourceLine definition;
    SourceLine line;
    bool unoptimised = false;  ///< Only ever said of the function that holds the address.
    profile::Numbering numbering;
    std::strong_ordering operator<=>(const SourceFrame&) const = default;
};

/// The symbols that a module exports. Any thread may ask.
struct Exports {
    std::function<bool(const std::string& stem)> contains;
};

struct Site;

/// The sites of the functions between a call and the next frame on the stack, which ended in jumps and so left none.
/// `reached` is null for a frame that has no site. Any thread may ask.
struct TailCalls {
    std::function<std::vector<const Site*>(const Site& caller, const Site* reached)> between;
};

/// All that is known of an address. Addresses of which the same is known share one Site.
struct Site {
    const profile::Module* module = nullptr;
    /// The function that holds the address, and then those inlined into it. Never empty.
    std::vector<SourceFrame> frames;
    /// If the address is the last byte of a call to another module's function: that function's symbol.
    std::string callee;
    /// The function has a second name that begins with PMPI_, as the MPI standard asks of each call.
    bool mpi_binding = false;
    /// If the function has no name: the symbols that its module exports. Otherwise null.
    const Exports* exports = nullptr;
    bool interpreted = false;  ///< A Python function. Its module is its source file.
    /// If the address is the last byte of a direct call within the module: that of the function called. Otherwise 0.
    uint64_t called_address = 0;
    uint64_t function_address = 0;          ///< Of the symbol that holds the address. Only set beside `tail_calls`.
    const TailCalls* tail_calls = nullptr;  ///< Its module's. Null for the system's modules, MPI and OpenMP.
    std::strong_ordering operator<=>(const Site&) const = default;
};

/// How much to find out. Anything but function names costs the reading of DWARF.
struct Detail {
    bool inlined = false;
    bool lines = false;  ///< A call to another module has its line regardless, if DWARF is read at all.
};

}  // namespace strobo::symbols
