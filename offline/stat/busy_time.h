#pragma once

#include <cstdint>
#include <map>

namespace strobo::stat {

/// A CPU's time by the kernel's books, in ticks of 10 ms.
struct Ticks {
    int64_t user = 0, kernel = 0, all = 0;
};

/// By CPU number.
std::map<int, Ticks> read_ticks();

}  // namespace strobo::stat
