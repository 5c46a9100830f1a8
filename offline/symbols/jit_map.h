#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace strobo::symbols {

/// The names that a JIT compiler gave its code in perf-PID.map: lines of "START SIZE NAME", with numbers in hex.
class JitMap {
public:
    /// Keeps views of `text`.
    explicit JitMap(std::string_view text);

    static constexpr std::string_view kAnonymous = "[anonymous code]";
    /// The module of the user's functions that were compiled at run time.
    static constexpr std::string_view kKernels = "[kernels]";

    /// `kAnonymous` where the map has no name. The map has no times, so an address that served several
    /// functions is "[reused JIT code]".
    [[nodiscard]] std::string_view name_at(uint64_t address) const;

private:
    struct Code {
        uint64_t start, end;
        std::string_view name;
        uint64_t reach;  ///< The highest end up to here.
    };
    std::vector<Code> code_;
};

}  // namespace strobo::symbols
