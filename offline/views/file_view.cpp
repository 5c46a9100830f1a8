// Each file's calls, bytes and time.

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "offline/analysis/files.h"
#include "offline/views/sheet.h"

namespace strobo::views {
namespace {

using analysis::Amount;
using analysis::FileUse;

constexpr size_t kMostFileRows = 1000, kMostFolderRows = 200;

/// By the amount that the user ranks by, or else by time. Files that no sample has met go by their bytes.
void rank_files(std::vector<FileUse>& files, const analysis::Selection& selection) {
    const auto* amount = std::ranges::find_if(analysis::kFileAmounts, [&](Amount one) {
        return analysis::metric_of(selection.profile(), one) == selection.metric();
    });
    std::ranges::stable_sort(files, std::greater{}, [&](const FileUse& file) {
        return std::pair(amount != analysis::kFileAmounts.end() ? file[*amount].seen : file.seconds.value,
                         file.bytes());
    });
}

/// The files, and last the rest. That takes what the files' missing figures would hide, so each column adds up.
std::vector<FileUse> file_rows(const analysis::Selection& selection) {
    auto [rows, rest] = analysis::file_uses(selection);
    rank_files(rows, selection);
    analysis::fold_by_folder(rows, kMostFileRows, kMostFolderRows);
    rank_files(rows, selection);
    for (const FileUse& row : rows) {
        for (const Amount amount : analysis::kFileAmounts)
            rest[amount].seen += row[amount].is_whole ? 0 : row[amount].seen;
    }
    rows.push_back(std::move(rest));
    return std::move(rows);
}

void add_file_figures(Sheet& sheet, const std::vector<FileUse>& rows) {
    const auto add = [&](const table::Column& column, Amount amount) {
        sheet.add(column, [&](uint32_t row) {
            const FileUse::Figure figure = rows[row][amount];
            return figure.is_whole ? table::Cell{int64_t{std::llround(figure.seen)}} : table::Cell{};
        });
        if (column.unit == table::Unit::bytes) sheet.mark_telling();
    };
    add({"reads", "reads", table::Unit::count}, Amount::reads);
    add({"read_bytes", "read", table::Unit::bytes}, Amount::read_bytes);
    add({"writes", "writes", table::Unit::count}, Amount::writes);
    add({"written_bytes", "written", table::Unit::bytes}, Amount::written_bytes);
    add({"syncs", "syncs", table::Unit::count}, Amount::syncs);
}

void add_file_footnotes(Sheet& sheet, const std::vector<FileUse>& rows) {
    const auto lacks_a_figure = [](const FileUse& file) {
        return !file.is_mixed_up && !std::ranges::all_of(file.figures, &FileUse::Figure::is_whole);
    };
    sheet.add_footnote(rows.back()[Amount::reads].is_whole
                           ? "[unattributed] is what the kernel has counted and no other row shows."
                           : "[unattributed] is not known: a process was not seen to end, or could not read /proc.");
    if (std::any_of(rows.begin(), rows.end() - 1, lacks_a_figure))
        sheet.add_footnote("A figure is blank where the calls that libc made for a stream could not be counted.");
    if (std::ranges::any_of(rows, &FileUse::is_mixed_up))
        sheet.add_footnote(
            "A row is blank where a process closed a descriptor unseen, so that calls may be misplaced.");
    const auto is_folded = [](const FileUse& file) {
        return file.name == "*" || (file.name.ends_with("/*") && !file.name.ends_with("/./*"));
    };
    if (std::ranges::any_of(rows, is_folded))
        sheet.add_footnote("There are too many files to list: FOLDER/* stands for the others in and below a folder.");
}

}  // namespace

View file_view(const Subject& subject) {
    const analysis::Selection& selection = subject.selection;
    if (!analysis::metric_of(selection.profile(), Amount::reads))
        throw std::runtime_error("this profile has no figures for files, since an older strobo recorded it.");
    const std::vector<FileUse> rows = file_rows(selection);
    const analysis::Tally whole = selection.unfiltered(profile::kWallTime);
    const auto if_timed = [&](uint32_t row, const table::Cell& cell) {
        return row + 1 < rows.size() && !rows[row].is_mixed_up ? cell : table::Cell{};
    };
    const auto name = [&](uint32_t row) { return rows[row].name; };

    Sheet sheet(subject, every_group(rows.size()));
    sheet.add({"name"}, name);
    sheet.add({"samples"}, [&](uint32_t row) { return if_timed(row, std::lround(rows[row].seconds.samples)); });
    sheet.add({"self_seconds", "seconds", table::Unit::seconds},
              [&](uint32_t row) { return if_timed(row, rows[row].seconds.value); });
    sheet.add({.key = "self_interval", .interval = true},
              [&](uint32_t row) { return if_timed(row, analysis::interval_of(rows[row].seconds, whole)); });
    sheet.add({"off_cpu_seconds", "off-CPU s", table::Unit::seconds, "", Dispensable::spread},
              [&](uint32_t row) { return if_timed(row, rows[row].off_cpu_seconds); });
    add_file_figures(sheet, rows);
    const auto is_lower_bound = [&](uint32_t row) { return row + 1 < rows.size() && rows[row].is_lower_bound; };
    sheet.add({"is_lower_bound"}, is_lower_bound);
    if (std::ranges::any_of(sheet.groups(), is_lower_bound)) {
        sheet.add({"", "counts"}, [&](uint32_t row) { return std::string(is_lower_bound(row) ? "at least" : ""); });
        sheet.add_footnote(
            "Counts are lower bounds for the files of a process that was not seen to end, or that also read or wrote "
            "past libc.");
    }
    sheet.add({"", "file", table::Unit::symbol}, name);
    add_file_footnotes(sheet, rows);
    return std::move(sheet).finish();
}

}  // namespace strobo::views
