#pragma once
// What was done with each file.

#include <array>
#include <functional>
#include <optional>

#include "offline/analysis/amounts.h"
#include "offline/analysis/selection.h"

namespace strobo::analysis {

/// The amounts that files have. Their numbers are the first, so each indexes an array of this size.
constexpr std::array kFileAmounts = {Amount::reads, Amount::read_bytes, Amount::writes, Amount::written_bytes,
                                     Amount::syncs};

struct FileUse {
    struct Figure {
        double seen = 0;
        bool is_whole = true;  ///< Otherwise `seen` is a lower bound.
    };

    /// A path, "FOLDER/*" for several files, or a name in brackets for descriptors that have no path.
    std::string name;
    std::array<Figure, kFileAmounts.size()> figures;
    Tally seconds;  ///< In its calls, on the CPU or off it.
    double off_cpu_seconds = 0;
    bool is_lower_bound = false;  ///< A process that used it was not seen to end, or made calls past the wrappers.
    bool is_mixed_up = false;  ///< With another file, so that no figure holds, not even the time or as a lower bound.

    [[nodiscard]] Figure& operator[](Amount amount) { return figures.at(static_cast<size_t>(amount)); }
    [[nodiscard]] const Figure& operator[](Amount amount) const { return figures.at(static_cast<size_t>(amount)); }
    [[nodiscard]] double bytes() const {
        return (*this)[Amount::read_bytes].seen + (*this)[Amount::written_bytes].seen;
    }
    void add(const FileUse& other);
};

struct FileUses {
    std::vector<FileUse> files;  ///< By name.
    FileUse rest;                ///< What the kernel has counted and no wrapper has seen.
};

/// Of the selected charges that `keeps` accepts, or of all.
FileUses file_uses(const Selection& selection, const std::function<bool(const Charge&)>& keeps = {});

/// Keeps the first `most_files`, and folds the others into at most `most_folders` rows, each for the deepest folder
/// that allows it. The order is lost.
void fold_by_folder(std::vector<FileUse>& files, size_t most_files, size_t most_folders);

}  // namespace strobo::analysis
