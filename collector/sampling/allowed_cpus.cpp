#include "collector/sampling/allowed_cpus.h"

#include <algorithm>
#include <bit>

#include "runtime/safe/format/schema.h"

namespace strobo::collector {

std::array<uint64_t, 2> ranges_of_cpus(std::span<const uint64_t> mask) noexcept {
    constexpr uint32_t kLongestStep = 63, kMostInRange = 8191;
    std::array<format::CpuRange, 4> ranges{};
    size_t count = 0;
    for (size_t word = 0; word < mask.size(); ++word) {
        for (uint64_t bits = mask[word]; bits != 0; bits &= bits - 1) {
            const auto cpu = static_cast<uint32_t>(64 * word + std::countr_zero(bits));
            format::CpuRange& last = ranges[count > 0 ? count - 1 : 0];
            if (last.count == 1 && cpu - last.first <= kLongestStep) last.step = (cpu - last.first) & kLongestStep;
            if (count > 0 && last.count < kMostInRange && cpu == uint32_t{last.first} + last.count * last.step) {
                ++last.count;
            } else if (count < ranges.size()) {
                ranges[count++] = {cpu & kMostInRange, 1, 1};
            } else {
                return {};
            }
        }
    }
    return std::bit_cast<std::array<uint64_t, 2>>(ranges);
}

const std::array<uint64_t, 2>& AllowedCpus::words_at(int tid, Nanoseconds cpu) noexcept {
    if (cpu < read_at_ + std::clamp(read_at_ / 2, kMillisecond, 10 * kSecond)) return words_;
    read_at_ = cpu;
    uint64_t mask[128];
    const long bytes = raw_call(SYS_sched_getaffinity, tid, sizeof mask, mask);
    if (bytes > 0) words_ = ranges_of_cpus({mask, bytes / sizeof *mask});
    return words_;
}

}  // namespace strobo::collector
