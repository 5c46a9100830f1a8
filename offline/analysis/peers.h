#pragma once
// Which ranks or threads ran side by side, and so could have shared their work differently.

#include <vector>

#include "offline/analysis/spread.h"

namespace strobo::analysis {

struct Peers {
    enum class Kind : uint8_t {
        ranks,  ///< Of one step.
        /// The OpenMP threads of one process. A runtime replaces threads as teams nest, shrink and grow, so an owner is
        /// a series of threads that had the same number one after another.
        team,
        threads,  ///< Long-lived ones of one pool that do nearly all of one process's work.
    };
    Kind kind;
    std::vector<Owner> owners;  ///< At least two.

    [[nodiscard]] std::vector<uint32_t> all_threads() const;
};

std::vector<Peers> peers_of(const Selection& selection);

}  // namespace strobo::analysis
