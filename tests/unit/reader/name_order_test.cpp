#include "offline/symbols/name_order.h"

#include <gmock/gmock.h>

#include <random>

namespace strobo::test {
namespace {

TEST(NameOrder, IsThatOfTheStemsWithoutQualifiersWhereverItIsFirstLookedAt) {
    const std::vector<const char*> in_order = {"_ZN1a1bEv",
                                               "_ZNK4mesh4Grid3getEd",
                                               "_ZN4mesh4Grid3getEi.cold",
                                               "_ZNVKR4mesh4Grid3getEl",
                                               "_ZN4mesh4Grid3putEi",
                                               "_Z1fd",
                                               "_Z1fi.isra.0",
                                               "read@GLIBC_2.2.5",
                                               "read.go",
                                               "readline",
                                               "readline_all",
                                               "step.constprop.0",
                                               "step-2",
                                               "\xc3\xa9tape"};
    std::mt19937 random(1);
    for (size_t first = 0; first < in_order.size(); ++first) {
        std::vector<const char*> symbols = in_order;
        std::ranges::shuffle(symbols, random);
        symbols::NameOrder order(symbols);
        EXPECT_STREQ(symbols[order.at(first)], in_order[first]);
        EXPECT_THAT(order.positions_of("_ZN4mesh4Grid3getEi"), testing::Pair(2, 3));
        EXPECT_THAT(order.positions_of("read"), testing::Pair(7, 8));
        EXPECT_THAT(order.positions_of("readline_a"), testing::Pair(10, 10));
        for (size_t position = 0; position < order.size(); ++position)
            EXPECT_STREQ(symbols[order.at(position)], in_order[position]);
    }
}

}  // namespace
}  // namespace strobo::test
