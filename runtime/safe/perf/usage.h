#pragma once

#include <sys/resource.h>

#include <cstdint>

namespace strobo::perf {

/// The events that getrusage counts too.
enum class Usage : uint8_t { none, faults, minor_faults, major_faults, switches };

constexpr int64_t count_in(const rusage& figures, Usage usage) noexcept {
    switch (usage) {
        case Usage::faults:
            return figures.ru_minflt + figures.ru_majflt;
        case Usage::minor_faults:
            return figures.ru_minflt;
        case Usage::major_faults:
            return figures.ru_majflt;
        case Usage::switches:
            return figures.ru_nvcsw + figures.ru_nivcsw;
        default:
            return 0;
    }
}

}  // namespace strobo::perf
