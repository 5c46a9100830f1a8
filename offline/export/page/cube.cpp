#include "offline/export/page/cube.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <numeric>
#include <unordered_map>
#include <utility>

namespace strobo::exports::page {
namespace {

uint64_t place_of(const Cell& cell) { return uint64_t{cell.column} << 32 | cell.key; }

/// Sorts them by column and key, and makes one of those that share both.
void merge_cells(std::vector<Cell>& cells) {
    std::ranges::sort(cells, {}, place_of);
    size_t kept = 0;
    for (const Cell& cell : cells) {
        if (kept > 0 && place_of(cells[kept - 1]) == place_of(cell)) {
            cells[kept - 1].amount += cell.amount;
            cells[kept - 1].squares += cell.squares;
        } else {
            cells[kept++] = cell;
        }
    }
    cells.resize(kept);
}

std::vector<Cell> over_all_time(std::vector<Cell> cells) {
    for (Cell& cell : cells) cell.column = 0;
    merge_cells(cells);
    return cells;
}

/// Gives all but the `most` largest cells another key.
void rekey_smallest(std::vector<Cell>& cells, size_t most, const std::function<uint32_t(uint32_t)>& other_key) {
    if (cells.size() <= most) return;
    const auto small = cells.begin() + static_cast<ptrdiff_t>(most);
    std::ranges::nth_element(cells, small, std::greater{}, [](auto& cell) { return std::pair(cell.amount, cell.key); });
    for (Cell& cell : std::span(small, cells.end())) cell.key = other_key(cell.key);
    merge_cells(cells);
}

/// The cells of each owner or each group, in each column or over all time.
class Layer {
public:
    struct Shape {
        bool by_owner = true, by_column = true;
        size_t most_cells = SIZE_MAX;
        double finest_seconds = 1e-6;
        bool is_rounded = false;  ///< To a small part of its mean cell.
    };

    Layer(const Cube& cube, const Axes& axes, Shape shape)
        : cube_(cube), shape_(shape), columns_(shape.by_column ? axes.columns() : 1) {
        const size_t holders = shape.by_owner ? axes.owners().size() : axes.owners().back().group + 1;
        most_in_column_ = std::max<size_t>(shape.most_cells / (holders * columns_), 1);
    }

    [[nodiscard]] size_t size() const { return cells_.size(); }

    /// Takes the merged cells of the next owner or group.
    void add(std::span<const Cell> cells) {
        for (uint32_t column = 0; column < columns_; ++column) {
            const auto end = std::ranges::find_if(cells, [&](const Cell& cell) { return cell.column > column; });
            std::vector<Cell> kept(cells.begin(), end);
            cells = {end, cells.end()};
            if (kept.size() > most_in_column_) {
                constexpr size_t kRoomForDetail = 32;
                rekey_smallest(kept, most_in_column_ >= kRoomForDetail ? most_in_column_ / 2 : 0, cube_.simpler);
                rekey_smallest(kept, most_in_column_, cube_.rest_of);
                is_trimmed_ = true;
            }
            counts_.push_back(static_cast<int64_t>(kept.size()));
            cells_.insert(cells_.end(), kept.begin(), kept.end());
        }
    }

    Json pack(Packer& packer) const {
        const double unit = chosen_unit();
        std::vector<int64_t> keys;
        std::vector<int64_t> amounts;
        std::vector<int64_t> weights;
        auto next = cells_.begin();
        int64_t last_weight = 0;
        // Each key's rounding error goes into its next cell, so that it doesn't add up.
        std::unordered_map<uint32_t, double> errors;
        for (const int64_t count : counts_) {
            int64_t last_key = 0;
            for (const Cell& cell : std::span(next, next + count)) {
                keys.push_back(cell.key - std::exchange(last_key, cell.key));
                double& error = errors[cell.key];
                amounts.push_back(std::llround(cell.amount / unit + error));
                error += cell.amount / unit - static_cast<double>(amounts.back());
                const int64_t weight = weight_code(cell).value_or(last_weight);
                weights.push_back(weight - std::exchange(last_weight, weight));
            }
            next += count;
        }
        return {{"byOwner", shape_.by_owner},   {"byColumn", shape_.by_column},   {"unit", unit},
                {"rounded", shape_.is_rounded}, {"trimmed", is_trimmed_},         {"counts", packer.add(counts_)},
                {"keys", packer.add(keys)},     {"amounts", packer.add(amounts)}, {"weights", packer.add(weights)}};
    }

private:
    /// The logarithm of the mean weight of its samples, in 200ths. Intervals need no more.
    [[nodiscard]] std::optional<int64_t> weight_code(const Cell& cell) const {
        if (cell.squares <= 0 || cell.amount <= 0) return std::nullopt;
        const int64_t step = shape_.is_rounded ? 32 : 1;
        return step * std::llround(200 * std::log(cell.squares / cell.amount) / static_cast<double>(step));
    }

    [[nodiscard]] double chosen_unit() const {
        constexpr double kFinestCount = 1e-3, kStepsInMeanCell = 64, kLargestWhole = 1e15;
        double sum = 0;
        double largest = 0;
        int64_t divisor = 0;
        bool are_whole = !cube_.in_seconds;
        for (const Cell& cell : cells_) {
            sum += std::abs(cell.amount);
            largest = std::max(largest, std::abs(cell.amount));
            are_whole = are_whole && largest < kLargestWhole && cell.amount == std::round(cell.amount);
            if (are_whole) divisor = std::gcd(divisor, std::llround(cell.amount));
        }
        const double finest = cube_.in_seconds ? shape_.finest_seconds
                              : are_whole      ? static_cast<double>(std::max<int64_t>(divisor, 1))
                                               : kFinestCount;
        const double rounded = shape_.is_rounded ? sum / static_cast<double>(size() + 1) / kStepsInMeanCell : 0;
        return std::max({finest, rounded, largest / kLargestWhole});
    }

    const Cube& cube_;
    Shape shape_;
    size_t columns_, most_in_column_ = 0;
    std::vector<int64_t> counts_;
    std::vector<Cell> cells_;
    bool is_trimmed_ = false;
};

std::vector<Cell> merged_cells_of(const Cube& cube, const Owner& owner) {
    std::vector<Cell> cells;
    cube.cells_of(owner, cells);
    merge_cells(cells);
    return cells;
}

/// A selection of owners alone, or of time alone, has a layer of its own that needs far fewer cells than one of both.
Json split_layers(const Cube& cube, const Axes& axes, Packer& packer) {
    const auto share = [&](size_t percent) { return cube.most_cells * percent / 100; };
    Layer whole(cube, axes, {.by_owner = false, .by_column = false, .most_cells = share(15)});
    Layer by_time(cube, axes, {.by_owner = false, .most_cells = share(20)});
    Layer by_owner(cube, axes, {.by_column = false, .most_cells = share(45), .finest_seconds = 1e-3});
    Layer both(cube, axes, {.most_cells = share(90), .is_rounded = true});
    const bool has_both = cube.needs_both || 2 * axes.owners().size() * axes.columns() <= cube.most_cells;

    std::unordered_map<uint64_t, Cell> of_group;
    for (const Owner& owner : axes.owners()) {
        const std::vector<Cell> cells = merged_cells_of(cube, owner);
        if (has_both) both.add(cells);
        by_owner.add(over_all_time(cells));
        for (const Cell& cell : cells) {
            Cell& sum = of_group[place_of(cell)];
            sum = {cell.column, cell.key, sum.amount + cell.amount, sum.squares + cell.squares};
        }
        if (&owner != &axes.owners().back() && (&owner)[1].group == owner.group) continue;
        std::vector<Cell> sums;
        for (const auto& [place, sum] : std::exchange(of_group, {})) sums.push_back(sum);
        merge_cells(sums);
        by_time.add(sums);
        whole.add(over_all_time(sums));
    }
    Json layers = Json::array({whole.pack(packer), by_time.pack(packer), by_owner.pack(packer)});
    if (has_both) layers.push_back(both.pack(packer));
    return layers;
}

std::optional<Layer> one_layer(const Cube& cube, const Axes& axes, Layer::Shape shape, size_t limit) {
    Layer layer(cube, axes, shape);
    for (const Owner& owner : axes.owners()) {
        layer.add(merged_cells_of(cube, owner));
        if (layer.size() > limit) return std::nullopt;
    }
    return layer;
}

}  // namespace

Json cube_data(const Cube& cube, const Axes& axes, Packer& packer) {
    const auto packed = [&](const Layer& layer) {
        return layer.size() > 0 ? Json::array({layer.pack(packer)}) : Json();
    };
    if (const auto exact = one_layer(cube, axes, {}, cube.most_cells)) return packed(*exact);
    if (!cube.is_level) return split_layers(cube, axes, packer);
    return packed(one_layer(cube, axes, {.most_cells = cube.most_cells}, SIZE_MAX).value());
}

}  // namespace strobo::exports::page
