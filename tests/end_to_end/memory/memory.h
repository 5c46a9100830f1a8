#pragma once

#include "tests/end_to_end/launch/local_jobs.h"

namespace strobo::test {

constexpr double kMiB = 1 << 20;

/// The report's `memory` finding, or null.
inline Json memory_finding(const Json& report) {
    for (const Json& finding : report["findings"]) {
        if (finding["cause"] == "memory") return finding;
    }
    return {};
}

}  // namespace strobo::test
