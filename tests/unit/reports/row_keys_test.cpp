#include "offline/diff/row_keys.h"

#include <gmock/gmock.h>

namespace strobo::diff {
namespace {

struct Seen {
    std::string name;
    double samples;
    uint32_t place = 0, count = 0;
    int loop_line = 0;
    std::string caller;
};

RunCosts build_with(const std::string& build_id, const std::vector<Seen>& functions) {
    RunCosts run;
    const auto loops = std::make_shared<std::set<LoopPosition>>();
    for (const Seen& seen : functions) {
        GroupName group{.name = seen.name,
                        .module = "app",
                        .build_id = build_id,
                        .numbering = {profile::series_of(seen.name), seen.place, seen.count}};
        if (seen.loop_line != 0) {
            group.loop = {seen.name, *loops->insert({seen.loop_line}).first, loops};
            group.name += ":" + std::to_string(seen.loop_line);
        }
        analysis::Tally time;
        time.value = time.samples = seen.samples;
        run.functions.push_back({.group = group, .self = {time}, .callers = {GroupName{seen.caller}.hash()}});
    }
    return run;
}

/// Each as "name before after".
std::vector<std::string> rows_between(const std::vector<Seen>& before, const std::vector<Seen>& after,
                                      const char* second_build = "bb") {
    const RunCosts runs[] = {build_with("aa", before), build_with(second_build, after)};
    std::map<RowKey, std::pair<std::string, std::array<int, 2>>> rows;
    for (const RowMember& member : members_of_rows({&runs[0], &runs[1]})) {
        rows[member.key].first = member.row_name;
        rows[member.key].second[member.run] += static_cast<int>(member.costs->self[0].samples);
    }
    std::vector<std::string> texts;
    for (const auto& [key, row] : rows)
        texts.push_back(row.first + " " + std::to_string(row.second[0]) + " " + std::to_string(row.second[1]));
    return texts;
}

using testing::UnorderedElementsAre;

TEST(RowKeys, MatchASeriesInOrderWhateverItsNumbers) {
    EXPECT_THAT(
        rows_between({{"f::$_0", 100, 0, 2}, {"f::$_1", 300, 1, 2}}, {{"f::$_1", 100, 0, 2}, {"f::$_2", 50, 1, 2}}),
        UnorderedElementsAre("f::$_1 100 100", "f::$_2 300 50"));
    EXPECT_THAT(rows_between({{"inner.0", 100, 0, 1}}, {{"inner.1", 90, 0, 1}}),
                UnorderedElementsAre("inner.1 100 90"));
}

TEST(RowKeys, JoinASeriesThatHasGrownOrThatSeemsReordered) {
    const std::vector<Seen> before{{"f [OpenMP region 0]", 100, 0, 2}, {"f [OpenMP region 1]", 300, 1, 2}};
    EXPECT_THAT(rows_between(before, {{"f [OpenMP region 1]", 100, 1, 3}, {"f [OpenMP region 2]", 200, 2, 3}}),
                UnorderedElementsAre("f [OpenMP region *] 400 300"));
    const std::vector<Seen> swapped{{"f [OpenMP region 0]", 310, 0, 2}, {"f [OpenMP region 1]", 95, 1, 2}};
    EXPECT_THAT(rows_between(before, swapped), UnorderedElementsAre("f [OpenMP region *] 400 405"));
    EXPECT_THAT(rows_between(before, swapped, "aa"), testing::SizeIs(2));
    EXPECT_THAT(
        rows_between({{"f::$_0", 110, 0, 2}, {"f::$_1", 90, 1, 2}}, {{"f::$_0", 90, 0, 2}, {"f::$_1", 110, 1, 2}}),
        testing::SizeIs(2));
}

TEST(RowKeys, JoinOnlyThoseOfAFamilyThatHaveTakenEachOthersPlace) {
    EXPECT_THAT(rows_between({{"k<int>", 50}, {"k<main::{lambda()#1}>", 100, 0, 1}},
                             {{"k<int>", 50}, {"k<main()::<lambda()> >", 90}}),
                UnorderedElementsAre("k<int> 50 50", "k<*> 100 90"));
    EXPECT_THAT(rows_between({{"f", 100}}, {{"f(int)", 100}}), UnorderedElementsAre("f 100 100"));
    EXPECT_THAT(rows_between({{"k<int>", 50}}, {{"k<int>", 50}, {"k<long>", 70}}),
                UnorderedElementsAre("k<int> 50 50", "k<long> 0 70"));
    EXPECT_THAT(rows_between({{"one", 50}}, {{"other", 50}}), UnorderedElementsAre("one 50 0", "other 0 50"));
}

TEST(RowKeys, JoinASeriesOfWhichSeveralHaveChanged) {
    const auto series = [](double first, double second, double third) {
        return std::vector<Seen>{{"f::$_0", first, 0, 3}, {"f::$_1", second, 1, 3}, {"f::$_2", third, 2, 3}};
    };
    // The first has gone, and a new last one has come.
    EXPECT_THAT(rows_between(series(100, 300, 600), series(300, 600, 20)), UnorderedElementsAre("f::$_* 1000 920"));
    EXPECT_THAT(rows_between(series(100, 300, 600), series(100, 300, 20)), testing::SizeIs(3));
}

TEST(RowKeys, JoinTheNumberedFunctionsOfOtherLanguages) {
    for (const auto& [first, second] : {std::pair{"main.main.func1", "main.main.func2"},
                                        {"App.lambda$main$0", "App.lambda$main$1"},
                                        {"work (lto_priv.0)", "work (lto_priv.1)"}}) {
        EXPECT_THAT(rows_between({{first, 100}, {second, 300}}, {{first, 300}, {second, 100}}),
                    UnorderedElementsAre(testing::EndsWith(" 400 400")))
            << first;
    }
    EXPECT_THAT(rows_between({{"JS:*step /a.js:3:1", 100}}, {{"JS:*step /a.js:5:1", 110}}),
                UnorderedElementsAre("JS:*step 100 110"));
}

TEST(RowKeys, JoinRelatedRowsThatHaveTradedTime) {
    EXPECT_THAT(rows_between({{"f", 300}}, {{"f", 10}, {"f [OpenMP region 0]", 290, 0, 1}}),
                UnorderedElementsAre("f + f [OpenMP region 0] 300 300"));
    EXPECT_THAT(rows_between({{"a", 100}, {"b", 200}, {"c", 50}}, {{"a or b", 300}, {"c", 50}}),
                UnorderedElementsAre("a + b 300 300", "c 50 50"));
    EXPECT_THAT(rows_between({{"Grid::relax(int)", 300}}, {{"relax", 300}}),
                UnorderedElementsAre("Grid::relax(int) + relax 300 300"));
    EXPECT_THAT(rows_between({{"f", 100}}, {{"f", 100}, {"f [OpenMP region 0]", 290, 0, 1}}), testing::SizeIs(2));
    EXPECT_THAT(rows_between({{"f", 300}}, {{"f", 10}, {"f [OpenMP region 0]", 290, 0, 1}}, "aa"), testing::SizeIs(2));
}

TEST(RowKeys, KeepTheRowOfAFunctionThatIsSlowerBesideCalleesThatComeAndGoByChance) {
    const auto callee = [](const char* name, double samples) {
        return Seen{.name = name, .samples = samples, .caller = "f"};
    };
    EXPECT_THAT(rows_between({{"f", 100}, callee("a", 2), callee("b", 1)}, {{"f", 300}, callee("c", 2)}),
                testing::Contains("f 100 300"));
    EXPECT_THAT(rows_between({{"f", 100}, callee("a", 200), callee("b", 5)}, {{"f", 300}}),
                UnorderedElementsAre("a + b + f 305 300"));
    EXPECT_THAT(rows_between({{"f", 400}, callee("old", 100)}, {{"f", 250}, callee("renamed", 100)}),
                UnorderedElementsAre("f + old + renamed 500 350"));
    EXPECT_THAT(rows_between({{"f", 2}, callee("a", 5), callee("b", 5), callee("c", 4), callee("d", 3)}, {{"f", 20}}),
                UnorderedElementsAre("a + b + f + 2 more 19 20"));
}

TEST(RowKeys, MatchLoopsByLineOrElseInOrder) {
    const auto loop = [](int line, double samples) { return Seen{"f", samples, 0, 0, line}; };
    const std::vector before{loop(2, 100), loop(3, 300)};
    EXPECT_THAT(rows_between(before, {loop(3, 100), loop(4, 30)}), UnorderedElementsAre("f:3 100 100", "f:4 300 30"));
    EXPECT_THAT(rows_between(before, {loop(3, 300), loop(4, 20)}), UnorderedElementsAre("f:* 400 320"));
    EXPECT_THAT(rows_between(before, {loop(3, 200)}), UnorderedElementsAre("f:2 100 0", "f:3 300 200"));
    EXPECT_THAT(rows_between(before, {loop(2, 1), loop(3, 100), loop(4, 300)}), UnorderedElementsAre("f:* 400 401"));
    EXPECT_THAT(rows_between(before, {loop(4, 1), loop(6, 100), loop(8, 30)}), UnorderedElementsAre("f:* 400 131"));
}

}  // namespace
}  // namespace strobo::diff
