#include "offline/symbols/line_table.h"

#include <dwarf.h>

#include <algorithm>
#include <span>

#include "offline/symbols/byte_reader.h"

namespace strobo::symbols {
namespace {

/// Of the forms that compilers use in a table's lists of folders and files. Another one spoils the rest.
std::string_view take_value(ByteReader& header, uint64_t form, uint8_t offset_size) {
    constexpr uint64_t kChecksumBytes = 16;
    if (form == DW_FORM_data16) return header.take(kChecksumBytes);
    if (form == DW_FORM_string) return header.take(header.rest().find('\0') + 1);
    if (form == DW_FORM_line_strp || form == DW_FORM_strp) return header.take(offset_size);
    if (form != DW_FORM_udata) return header.take(UINT64_MAX);
    header.unsigned_leb();
    return "";
}

/// Reads one of those lists of DWARF 5, and gives its entries' checksums if it has any.
std::vector<std::string_view> take_checksums(ByteReader& header, uint8_t offset_size) {
    std::vector<std::pair<uint64_t, uint64_t>> fields(header.fixed(1));
    for (auto& [content, form] : fields) content = header.unsigned_leb(), form = header.unsigned_leb();
    std::vector<std::string_view> checksums;
    for (uint64_t left = header.unsigned_leb(); left > 0 && !header.at_end() && !fields.empty(); --left) {
        const size_t before = header.rest().size();
        for (const auto& [content, form] : fields) {
            const std::string_view value = take_value(header, form, offset_size);
            if (content == DW_LNCT_MD5) checksums.push_back(value);
        }
        if (header.rest().size() == before) break;
    }
    return checksums;
}

/// The state machine of section 6.2 of the DWARF 5 standard, with only the registers that we show.
class LineProgram {
public:
    explicit LineProgram(ByteReader::Unit unit) : code_(unit.bytes) {
        const uint64_t version = code_.fixed(2);
        if (version >= 5) code_.take(2);  // The sizes of an address and of a segment selector.
        ByteReader header(code_.take(code_.fixed(unit.offset_size)));
        instruction_size_ = header.fixed(1);
        header.take(version >= 4 ? 2 : 1);  // Operations in an instruction, and whether rows start as statements.
        line_base_ = static_cast<int8_t>(header.fixed(1));
        line_range_ = header.fixed(1);
        first_special_ = header.fixed(1);
        operand_counts_ = header.take(first_special_ - 1);
        if (version < 2 || version > 5 || line_range_ == 0 || header.failed()) code_ = ByteReader("");
        if (version != 5) return;
        take_checksums(header, unit.offset_size);  // The folders.
        checksums = take_checksums(header, unit.offset_size);
    }

    std::vector<std::string_view> checksums;

    /// Empty after the last.
    std::vector<LineTable::Row> next_sequence() {
        rows_.clear();
        row_ = {};
        while (!code_.at_end()) {
            const uint64_t opcode = code_.fixed(1);
            if (opcode >= first_special_) {
                run_special(opcode - first_special_);
            } else if (opcode != 0) {
                run_standard(opcode);
            } else if (run_extended() == DW_LNE_end_sequence) {
                rows_.push_back(row_);
                return rows_;
            }
        }
        return {};
    }

private:
    void run_special(uint64_t number) {
        row_.address += number / line_range_ * instruction_size_;
        row_.line += line_base_ + number % line_range_;
        rows_.push_back(row_);
    }

    void run_standard(uint64_t opcode) {
        if (opcode == DW_LNS_copy) {
            rows_.push_back(row_);
        } else if (opcode == DW_LNS_advance_pc) {
            row_.address += code_.unsigned_leb() * instruction_size_;
        } else if (opcode == DW_LNS_const_add_pc) {
            row_.address += (255 - first_special_) / line_range_ * instruction_size_;
        } else if (opcode == DW_LNS_fixed_advance_pc) {
            row_.address += code_.fixed(2);
        } else if (opcode == DW_LNS_advance_line) {
            row_.line += static_cast<uint32_t>(code_.signed_leb());
        } else if (opcode == DW_LNS_set_file) {
            row_.file = code_.unsigned_leb();
        } else if (opcode == DW_LNS_set_column) {
            row_.column = code_.unsigned_leb();
        } else {
            for (auto left = static_cast<uint8_t>(operand_counts_[opcode - 1]); left > 0; --left) code_.unsigned_leb();
        }
    }

    uint64_t run_extended() {
        ByteReader instruction(code_.take(code_.unsigned_leb()));
        const uint64_t opcode = instruction.fixed(1);
        if (opcode == DW_LNE_set_address) row_.address = instruction.fixed(instruction.rest().size());
        return opcode;
    }

    ByteReader code_;
    uint64_t instruction_size_ = 0, line_range_ = 0, first_special_ = 0;
    int64_t line_base_ = 0;
    std::string_view operand_counts_;
    LineTable::Row row_;
    std::vector<LineTable::Row> rows_;
};

}  // namespace

LineTable::LineTable(std::string_view section, uint64_t offset) {
    LineProgram program(ByteReader(section, offset).unit());
    checksums_ = std::move(program.checksums);
    for (std::vector<Row> rows; !(rows = program.next_sequence()).empty();) {
        const uint64_t start = rows.front().address;
        // A sequence need not start with its function, so that a discarded one may start a little after 0.
        constexpr uint64_t kBeforeAnyCode = 64;
        if (is_discarded(start) || start < kBeforeAnyCode || start >= rows.back().address) continue;
        if (!std::ranges::is_sorted(rows, {}, &Row::address)) std::ranges::stable_sort(rows, {}, &Row::address);
        sequences_.try_emplace(start, std::move(rows));
    }
}

const LineTable::Row* LineTable::row_at(uint64_t address) const {
    const auto next = sequences_.upper_bound(address);
    if (next == sequences_.begin()) return nullptr;
    const std::vector<Row>& rows = std::prev(next)->second;
    const auto after = std::ranges::upper_bound(rows, address, {}, &Row::address);
    return after != rows.begin() && after != rows.end() ? &*std::prev(after) : nullptr;
}

void LineTable::add_marks(const std::map<uint64_t, SourceMarks*>& files) const {
    for (const auto& [number, marks] : files) {
        // An assembler fills in zeros for a file that has none.
        if (number < checksums_.size() && checksums_[number].find_first_not_of('\0') != std::string_view::npos)
            marks->md5 = checksums_[number];
    }
    for (const auto& [start, rows] : sequences_) {
        for (const Row& row : std::span(rows).first(rows.size() - 1)) {
            if (const auto file = files.find(row.file); file != files.end() && row.line != 0)
                file->second->places.push_back({row.line, row.column});
        }
    }
}

}  // namespace strobo::symbols
