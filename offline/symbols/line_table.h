#pragma once

#include <cstdint>
#include <map>
#include <string_view>
#include <vector>

#include "offline/symbols/source_marks.h"

namespace strobo::symbols {

/// The lines of one compilation unit. libdw sorts all of a unit's rows into one list, in which those of code that the
/// linker discarded or folded lie among those of other code. Here each sequence of rows stays apart.
class LineTable {
public:
    struct Row {
        uint64_t address = 0;
        uint32_t file = 1;  ///< For dwarf_filesrc.
        uint32_t line = 1, column = 0;
    };

    /// Reads the table at `offset` of .debug_line, as far as it is undamaged.
    LineTable(std::string_view section, uint64_t offset);

    [[nodiscard]] bool is_empty() const { return sequences_.empty(); }
    /// By their first address. The last row of each only marks its end.
    [[nodiscard]] const std::map<uint64_t, std::vector<Row>>& sequences() const { return sequences_; }
    /// Null if no row covers the address.
    [[nodiscard]] const Row* row_at(uint64_t address) const;
    /// For the files with these numbers.
    void add_marks(const std::map<uint64_t, SourceMarks*>& files) const;

private:
    std::vector<std::string_view> checksums_;  ///< By file. They lie in the section.
    std::map<uint64_t, std::vector<Row>> sequences_;
};

/// Linkers leave the debug information of code that they discarded, and give it the address 0, 1, -1 or -2.
constexpr bool is_discarded(uint64_t address) { return address <= 1 || address >= ~uint64_t{1}; }

}  // namespace strobo::symbols
