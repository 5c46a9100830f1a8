#pragma once
// How finely the page can select: its owners of costs, and its columns of time.

#include <optional>
#include <vector>

#include "offline/analysis/selection.h"
#include "offline/export/page/packer.h"

namespace strobo::exports::page {

/// One thread. In a job with too many of those, a whole rank or all minor threads. A missing rank has no threads.
struct Owner {
    std::vector<uint32_t> threads;
    std::optional<uint32_t> step, rank;
    uint32_t group = 0;   ///< The owners of one step are one group, and neighbours.
    uint32_t family = 0;  ///< Owners whose levels add up: those of one process.
};

class Axes {
public:
    explicit Axes(const analysis::Selection& selection);

    [[nodiscard]] const std::vector<Owner>& owners() const { return owners_; }
    [[nodiscard]] size_t columns() const { return first_slices_.size(); }
    /// Columns begin and end with slices, so that no cost is split by guesswork. The outer ones take any cost beyond.
    [[nodiscard]] uint32_t column_of(uint32_t slice) const {
        return slice < columns_.size() ? columns_[slice] : columns_.back();
    }
    [[nodiscard]] uint16_t first_slice_of(uint32_t column) const { return first_slices_[column]; }
    [[nodiscard]] size_t last_slice() const { return columns_.size() - 1; }
    /// In seconds since the run's start. Column N lies between N and N + 1.
    [[nodiscard]] const std::vector<double>& edges() const { return edges_; }

    /// Whether the columns are wider than the profile's slices.
    [[nodiscard]] bool joins_slices() const { return joins_slices_; }

private:
    void choose_columns(const analysis::Selection& selection);

    std::vector<Owner> owners_;
    std::vector<uint32_t> columns_;  ///< By slice.
    std::vector<uint16_t> first_slices_;
    std::vector<double> edges_;
    bool joins_slices_ = false;
};

Json owners_data(const analysis::Selection& selection, const Axes& axes);

}  // namespace strobo::exports::page
