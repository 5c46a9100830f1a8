// The bytes between ranks. Their groups are few enough for any job's matrix to fit on the page. A key is 1 plus the
// index of a pair in its step's matrix, row by row, or 0 for what is left out.

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "offline/analysis/messages.h"
#include "offline/export/page/page_data.h"
#include "runtime/safe/format/message_labels.h"

namespace strobo::exports::page {

Json matrix_data(Context& context) {
    const auto metric = analysis::metric_of(context.profile, analysis::Amount::pair_bytes);
    if (!metric || !analysis::can_filter_pairs(context.selection)) return nullptr;
    std::vector<analysis::RankMatrix> matrices = analysis::rank_matrices(context.selection);
    std::erase_if(matrices, [](const auto& matrix) { return matrix.pairs.empty() || matrix.ranks < 2; });
    if (matrices.empty()) return nullptr;
    std::ranges::stable_sort(matrices, std::greater{}, &analysis::RankMatrix::paired_bytes);

    const auto cells_of = [&](const Owner& owner, std::vector<Cell>& cells) {
        const auto matrix = std::ranges::find(matrices, owner.step, &analysis::RankMatrix::step);
        if (matrix == matrices.end() || !owner.rank) return;
        context.selection.visit_own_charges(owner.threads, *metric, [&](const analysis::Charge& charge) {
            const profile::Label& label = context.profile.labels[charge.label];
            if (label.kind != profile::Label::Kind::peer) return;
            const auto peer = format::PeerGroup::of(label.number);
            uint64_t from = *owner.rank / matrix->width;
            uint64_t to = (uint64_t{peer.index} << peer.shift) / matrix->width;
            if (peer.is_source) std::swap(from, to);
            cells.push_back(context.cell_of(charge, 1 + from * matrix->is_measured.size() + to));
        });
    };
    Json steps = Json::array();
    for (const analysis::RankMatrix& matrix : matrices) {
        steps.push_back({{"step", matrix.step ? Json(*matrix.step) : Json()},
                         {"ranks", matrix.ranks},
                         {"width", matrix.width},
                         {"measured", matrix.is_measured},
                         {"unpaired", std::llround(matrix.unpaired_bytes)}});
    }
    return {{"steps", std::move(steps)},
            {"cube", context.minor_cube({.cells_of = cells_of, .rest_of = [](uint32_t) { return 0U; }})}};
}

}  // namespace strobo::exports::page
