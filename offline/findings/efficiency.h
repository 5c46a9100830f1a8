#pragma once
// The efficiencies of the POP model. With U the useful time of a rank and T the elapsed time, load balance is
// mean U / max U, communication efficiency is max U / T, and parallel efficiency is their product.

#include <optional>

#include "offline/table/table.h"

namespace strobo::findings {

class Job;

struct Efficiency {
    struct Share {
        double value = 1;
        table::Interval interval;  ///< 95%
    };
    Share parallel, load_balance, communication;
    /// Much time was lost to shared CPUs. It lowers `communication`, whose interval reaches to what it would have been.
    bool shares_cpus = false;
};

/// Over ranks, or else over an OpenMP team. Missing if there are neither, or if filters hide some of them.
std::optional<Efficiency> efficiency_of(const Job& job);

}  // namespace strobo::findings
