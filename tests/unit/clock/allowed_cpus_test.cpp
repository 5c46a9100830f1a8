#include "collector/sampling/allowed_cpus.h"

#include <gtest/gtest.h>

#include <bit>
#include <random>

#include "offline/profile/host.h"
#include "runtime/safe/format/schema.h"

namespace strobo::collector {
namespace {

std::set<uint32_t> through_ranges(const std::set<uint32_t>& cpus) {
    uint64_t mask[128] = {};
    for (const uint32_t cpu : cpus) mask[cpu / 64] |= uint64_t{1} << cpu % 64;
    std::set<uint32_t> found;
    for (const auto range : std::bit_cast<std::array<format::CpuRange, 4>>(ranges_of_cpus(mask))) {
        for (uint32_t i = 0; i < range.count; ++i) found.insert(range.first + i * range.step);
    }
    return found;
}

TEST(AllowedCpus, TheUsualBindingsAreKept) {
    for (const char* list : {"0", "8191", "0-255", "3,131", "0-15,128-143", "0,2,4,6,64,66,68,70", "1,4-7"})
        EXPECT_EQ(profile::list_of_cpus(through_ranges(profile::cpus_in(list))), list);
}

TEST(AllowedCpus, AnyOtherSetIsRightOrMissing) {
    std::mt19937 random(1);
    int missing = 0;
    for (int round = 0; round < 2000; ++round) {
        std::set<uint32_t> cpus;
        for (uint32_t count = 1 + random() % 12; count > 0; --count)
            cpus.insert(random() % (round % 2 != 0 ? 16 : 300));
        EXPECT_EQ(profile::cpus_in(profile::list_of_cpus(cpus)), cpus);
        const std::set<uint32_t> found = through_ranges(cpus);
        EXPECT_TRUE(found == cpus || (found.empty() && cpus.size() > 4));
        missing += found.empty() ? 1 : 0;
    }
    EXPECT_GT(missing, 0);
    for (const char* malformed : {"a", "1-", "1,,2", "0-99999", "1 2"})
        EXPECT_TRUE(profile::cpus_in(malformed).empty()) << malformed;
}

}  // namespace
}  // namespace strobo::collector
