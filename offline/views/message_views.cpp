// The sizes of MPI's messages, and the ranks that they went between.

#include <fmt/core.h>
#include <algorithm>
#include <bit>
#include <cmath>
#include <stdexcept>

#include "offline/analysis/messages.h"
#include "offline/table/formats.h"
#include "offline/views/sheet.h"

namespace strobo::views {
namespace {

/// Says why the table is empty if the bytes were not measured, and returns whether that is so.
bool explain_missing_bytes(Sheet& sheet) {
    const profile::Profile& profile = sheet.selection().profile();
    if (analysis::metric_of(profile, analysis::Amount::sent_bytes)) return false;
    sheet.add_footnote(
        analysis::metric_of(profile, analysis::Amount::mpi_calls)
            ? "The MPI library was not recognised, so there are only the counts of --by mpi-call."
            : "No messages were counted. That needs strobo run --messages, and MPI as a shared library.");
    return true;
}

/// "8 B to 15 B", "1 KiB to 2 KiB": a class ends just short of the next power of two.
std::string size_label(const analysis::MessageSize& size) {
    const auto power = [](uint64_t bytes) {
        const int prefix = std::countr_zero(bytes) / 10;
        return fmt::format("{} {}iB", bytes >> 10 * prefix, " KMGTPE"[prefix]);
    };
    if (size.least == size.most) return fmt::format("{} B", size.least);
    if (size.most < 1024) return fmt::format("{} B to {} B", size.least, size.most);
    return fmt::format("{} to <{}", power(size.least), power(size.most + 1));
}

struct PairRow {
    const analysis::RankMatrix* matrix;
    analysis::RankPair pair;

    [[nodiscard]] int64_t first_of(uint32_t group) const { return int64_t{group} * matrix->width; }
    [[nodiscard]] int64_t last_of(uint32_t group) const {
        return std::min<int64_t>(first_of(group + 1), matrix->ranks) - 1;
    }
    [[nodiscard]] std::string label_of(uint32_t group) const {
        const std::string first = std::to_string(first_of(group));
        return first_of(group) == last_of(group) ? first : fmt::format("{}-{}", first, last_of(group));
    }
};

}  // namespace

View message_size_view(const Subject& subject) {
    using table::Unit;
    const profile::Profile& profile = subject.selection.profile();
    const std::vector<analysis::MessageSize> sizes = analysis::message_sizes(subject.selection);
    double all_messages = 0;
    double all_bytes = 0;
    for (const analysis::MessageSize& size : sizes) {
        all_messages += size.messages.count();
        all_bytes += size.messages.bytes();
    }
    const auto of = [&](uint32_t row) -> const analysis::Messages& { return sizes[row].messages; };

    Sheet sheet(subject, every_group(sizes.size()));
    sheet.add({"name", "size"}, [&](uint32_t row) { return size_label(sizes[row]); });
    sheet.add({"min_bytes"}, [&](uint32_t row) { return static_cast<int64_t>(sizes[row].least); });
    sheet.add({"max_bytes"}, [&](uint32_t row) { return static_cast<int64_t>(sizes[row].most); });
    sheet.add({"sends", "sends", Unit::count}, [&](uint32_t row) { return std::lround(of(row).sends); });
    sheet.add({"receives", "receives", Unit::count, "", Dispensable::spread},
              [&](uint32_t row) { return std::lround(of(row).receives); });
    sheet.add({"message_share", "of messages", Unit::share},
              [&](uint32_t row) { return share_cell(of(row).count(), all_messages); });
    sheet.add({"sent_bytes", "sent", Unit::bytes}, [&](uint32_t row) { return std::lround(of(row).sent_bytes); });
    sheet.add({"received_bytes", "received", Unit::bytes, "", Dispensable::spread},
              [&](uint32_t row) { return std::lround(of(row).received_bytes); });
    sheet.add({"byte_share", "of bytes", Unit::share},
              [&](uint32_t row) { return share_cell(of(row).bytes(), all_bytes); });
    sheet.add({"caller", "mostly from", Unit::symbol}, [&](uint32_t row) {
        return sizes[row].main_caller ? profile.functions[*sizes[row].main_caller].name : table::Cell{};
    });
    if (!explain_missing_bytes(sheet) && subject.selection.filters().function.empty())
        sheet.add_footnote("--function NAME gives the sizes under one function, or in one MPI call.");
    return std::move(sheet).finish(View::Keep::all);
}

View rank_pair_view(const Subject& subject) {
    using table::Unit;
    if (!analysis::can_filter_pairs(subject.selection)) {
        throw std::runtime_error(
            "a job of this many ranks records its pairs without stacks. Leave out --function and --module.");
    }
    const std::vector<analysis::RankMatrix> matrices = analysis::rank_matrices(subject.selection);
    std::vector<PairRow> rows;
    double paired = 0;
    double unpaired = 0;
    for (const analysis::RankMatrix& matrix : matrices) {
        for (const analysis::RankPair& pair : matrix.pairs) rows.push_back({&matrix, pair});
        paired += matrix.paired_bytes;
        unpaired += matrix.unpaired_bytes;
    }
    std::ranges::stable_sort(rows, std::greater{}, [](const PairRow& row) { return row.pair.bytes; });
    const auto from = [&](uint32_t row) { return rows[row].label_of(rows[row].pair.from); };
    const auto to = [&](uint32_t row) { return rows[row].label_of(rows[row].pair.to); };

    Sheet sheet(subject, every_group(rows.size()));
    sheet.add({"name"}, [&](uint32_t row) { return from(row) + " to " + to(row); });
    sheet.add({"step", shown_if(matrices.size() > 1, "step"), Unit::integer},
              [&](uint32_t row) { return table::or_missing(rows[row].matrix->step); });
    sheet.add({"", "from"}, from);
    sheet.add({"", "to"}, to);
    sheet.add({"from"}, [&](uint32_t row) { return rows[row].first_of(rows[row].pair.from); });
    sheet.add({"from_last"}, [&](uint32_t row) { return rows[row].last_of(rows[row].pair.from); });
    sheet.add({"to"}, [&](uint32_t row) { return rows[row].first_of(rows[row].pair.to); });
    sheet.add({"to_last"}, [&](uint32_t row) { return rows[row].last_of(rows[row].pair.to); });
    sheet.add({"bytes", "bytes", Unit::bytes}, [&](uint32_t row) { return std::lround(rows[row].pair.bytes); });
    sheet.add({"share", "share", Unit::share}, [&](uint32_t row) { return share_cell(rows[row].pair.bytes, paired); });
    if (!explain_missing_bytes(sheet) && matrices.empty())
        sheet.add_footnote("Pairs need ranks that an MPI launcher started, and that called MPI_Init.");
    if (unpaired >= 1) {
        sheet.add_footnote(table::cell_text(unpaired, Unit::bytes) + " more had no one receiver, as in MPI_Allreduce.");
    }
    return std::move(sheet).finish();
}

}  // namespace strobo::views
