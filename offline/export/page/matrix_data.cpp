// The bytes between ranks. Their groups are few enough for any job's matrix to fit on the page.

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "offline/analysis/messages.h"
#include "offline/export/page/page_data.h"

namespace strobo::exports::page {

Json matrix_data(const Context& context) {
    if (!analysis::can_filter_pairs(context.selection)) return nullptr;
    std::vector<analysis::RankMatrix> matrices = analysis::rank_matrices(context.selection);
    std::erase_if(matrices, [](const auto& matrix) { return matrix.pairs.empty() || matrix.ranks < 2; });
    if (matrices.empty()) return nullptr;
    const analysis::RankMatrix& matrix = *std::ranges::max_element(matrices, {}, &analysis::RankMatrix::paired_bytes);

    const size_t groups = matrix.is_measured.size();
    std::vector bytes(groups, std::vector<int64_t>(groups));
    for (const analysis::RankPair& pair : matrix.pairs) bytes[pair.from][pair.to] = std::llround(pair.bytes);
    return {{"ranks", matrix.ranks},
            {"width", matrix.width},
            {"bytes", bytes},
            {"measured", matrix.is_measured},
            {"unpaired", std::llround(matrix.unpaired_bytes)},
            {"step", matrices.size() > 1 && matrix.step ? Json(*matrix.step) : Json()}};
}

}  // namespace strobo::exports::page
