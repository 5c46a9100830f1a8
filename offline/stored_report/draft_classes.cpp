// Only the release that wrote a draft reads it, so these classes need no versions. Their members are taken by
// structured bindings, which don't compile if one is left out.

#include "offline/stored_report/draft_classes.h"

#include "offline/archive/transfer.h"
#include "offline/table/text.h"

namespace strobo::archive {
namespace {

/// Its kind, and then its value.
template <typename Archive, size_t kKind = 0>
void transfer_cell(Archive& stream, uint8_t kind, table::Cell& cell) {
    if constexpr (kKind == std::variant_size_v<table::Cell>) {
        throw records::Damage("a cell is of no known kind");
    } else if (kind != kKind) {
        transfer_cell<Archive, kKind + 1>(stream, kind, cell);
    } else if constexpr (!std::is_empty_v<std::variant_alternative_t<kKind, table::Cell>>) {
        transfer(stream, Archive::is_loading::value ? cell.emplace<kKind>() : std::get<kKind>(cell));
    }
}

}  // namespace
}  // namespace strobo::archive

#define STROBO_DRAFT_CLASS(Namespace, Class, ...)                     \
    namespace Namespace {                                             \
    template <typename Archive>                                       \
    void serialize(Archive& stream, Class& x, unsigned /*version*/) { \
        auto& [__VA_ARGS__] = x;                                      \
        ::strobo::archive::transfer_all(stream, __VA_ARGS__);         \
    }                                                                 \
    }

STROBO_DRAFT_CLASS(strobo::table, Interval, low, high)
STROBO_DRAFT_CLASS(strobo::table, Column, key, heading, unit, group, dispensable, interval, note)
STROBO_DRAFT_CLASS(strobo::table, Table, columns, rows)
STROBO_DRAFT_CLASS(strobo::analysis, HeaderLine, kind, label, text)
STROBO_DRAFT_CLASS(strobo::views, View, table, keep, telling, quiet, leading_rows, sortable, footnotes, withheld)
STROBO_DRAFT_CLASS(strobo::views, Report, text, warnings)
STROBO_DRAFT_CLASS(strobo::views, Draft, header, view, sorted)

namespace strobo::table {

template <typename Archive>
void serialize(Archive& stream, Cell& cell, unsigned /*version*/) {
    auto kind = static_cast<uint8_t>(cell.index());
    stream& kind;
    archive::transfer_cell(stream, kind, cell);
}

}  // namespace strobo::table

namespace strobo::stored_report {
namespace {

/// What laying out takes for granted of a table of functions.
bool is_well_formed(const views::Draft& draft) {
    using std::ranges::all_of;
    const views::View& view = draft.view;
    const std::vector<table::Column>& columns = view.table.columns;
    const auto is_column = [&](size_t index) { return index < columns.size(); };
    // The formats escape all other text, but they take these to be strobo's own words.
    const auto is_plain = [](const std::string& text) { return table::printable(text) == text; };
    return view.keep == views::View::Keep::first && std::ranges::count(columns, "share", &table::Column::key) == 1 &&
           all_of(view.table.rows, [&](const table::Row& row) { return row.size() == columns.size(); }) &&
           all_of(view.telling, is_column) && all_of(view.quiet, is_column) &&
           all_of(draft.header, is_plain, &analysis::HeaderLine::label);
}

template <typename Content>
std::string compress_with_release(std::string release, Content& content) {
    return archive::compress([&](std::streambuf& bytes) {
        archive::Writer stream(bytes, archive::kArchiveFlags);
        archive::transfer_all(stream, release, content);
    });
}

template <typename Content>
std::optional<Content> decompress_of_this_release(std::istream& frame) try {
    Content content{};
    archive::decompress(frame, [&](std::streambuf& bytes) {
        archive::Reader stream(bytes, archive::kArchiveFlags);
        std::string release;
        archive::transfer(stream, release);
        if (release != STROBO_VERSION) throw records::Damage("another release wrote it");
        archive::transfer(stream, content);
    });
    return content;
} catch (const records::Damage&) {
    return std::nullopt;
}

}  // namespace

std::string compress_draft(views::Draft draft, std::string release) {
    return compress_with_release(std::move(release), draft);
}

std::optional<views::Draft> decompress_draft(std::istream& frame) {
    auto draft = decompress_of_this_release<views::Draft>(frame);
    return draft && is_well_formed(*draft) ? std::move(draft) : std::nullopt;
}

std::string compress_json(views::Report report) { return compress_with_release(STROBO_VERSION, report); }

std::optional<views::Report> decompress_json(std::istream& frame) {
    auto report = decompress_of_this_release<views::Report>(frame);
    if (!report) return std::nullopt;
    // It goes to a terminal as it is, and JSON has no control character but the ends of its lines.
    const auto is_control = [](char letter) { return letter != '\n' && static_cast<unsigned char>(letter) < ' '; };
    for (std::string& warning : report->warnings) warning = table::printable(warning);
    return std::ranges::none_of(report->text, is_control) ? std::move(report) : std::nullopt;
}

}  // namespace strobo::stored_report
