// A reading that leaves out what a report doesn't need must give that report the figures of a whole reading.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "offline/pack/save.h"
#include "offline/query/query.h"
#include "offline/views/report.h"
#include "tests/support/made_up_job.h"
#include "tests/support/sandbox.h"
#include "tests/unit/reader/random_work.h"

namespace strobo::test {
namespace {

using Time = read::Needs::Time;

/// Flattened, or a refusal's text. Rows that tie but for rounding may come in either order, so they are sorted.
nlohmann::json figures_of(const std::function<analysis::Selection()>& select, const views::Request& request) try {
    nlohmann::json report = nlohmann::json::parse(views::report(select(), request, {}).text);
    std::map<std::string, nlohmann::json> rows;
    for (const nlohmann::json& row : report["rows"]) {
        std::string key;
        for (const auto& cell : row)
            key += cell.is_number_float() ? fmt::format("{:.4g},", cell.get<double>())
                   : cell.is_structured() ? ""
                                          : cell.dump();
        rows[key] = row;
    }
    report["rows"] = nlohmann::json::array();
    for (const auto& [key, row] : rows) report["rows"].push_back(row);
    return report.flatten();
} catch (const std::runtime_error& refusal) {
    return {{"refusal", refusal.what()}};
}

void assert_same_figures(const nlohmann::json& reduced, const nlohmann::json& whole) {
    ASSERT_EQ(reduced.size(), whole.size()) << reduced.value("refusal", "") << whole.value("refusal", "");
    for (const auto& [key, value] : whole.get<nlohmann::json::object_t>()) {
        if (value.is_number_float() && reduced.at(key).is_number()) {
            ASSERT_NEAR(reduced.at(key), value, 1e-6 + 1e-9 * std::abs(value.get<double>())) << key;
        } else {
            ASSERT_EQ(reduced.at(key), value) << key;
        }
    }
}

analysis::Filters random_filters(std::mt19937& random, double seconds) {
    const auto at_times = [&](std::initializer_list<std::string> choices) {
        return random() % 3 == 0 ? choices.begin()[random() % choices.size()] : "";
    };
    const double from = seconds * static_cast<double>(random() % 900) / 1000;
    const double to = from + seconds * static_cast<double>(1 + random() % 500) / 1000;
    analysis::Filters filters{.ranks = at_times({"1", "0-1", "3,3", "2-9"}),
                              .threads = at_times({"main", "1000-1002", "1001-1022"}),
                              .time_range = at_times({fmt::format("{}:{}", from, to), fmt::format("{}:", from),
                                                      fmt::format(":{}", to), "6.4:12.8"}),
                              .event = at_times({"faults", "cycles"}),
                              .clock = at_times({"wall"}),
                              .over_threads = random() % 5 == 0};
    filters.deltas = filters.event == "cycles";
    if (random() % 2 == 0) return filters;
    filters.function = at_times({"app+0x1000", "app+0x4000"});
    filters.module = at_times({"app"});
    filters.region = at_times({"[unknown region]"});
    return filters;
}

size_t cost_count(const profile::Profile& profile) {
    size_t costs = 0;
    for (const profile::Thread& thread : profile.threads) costs += thread.costs.size();
    return costs;
}

TEST(ReducedReading, GivesEveryViewAndFilterTheFiguresOfAWholeOne) {
    std::vector<std::string> names = views::flat_views();
    names.insert(names.end(), {"tree", "calls"});
    int reports = 0;
    for (unsigned seed = 0; seed < 10; seed += kThinning) {
        const Sandbox box;
        const MadeUpJob job(box.path() / "p", seed, 4, 400);
        pack::save(box.path() / "p", box.path() / "p.strobo");
        const profile::Profile whole = read::load(box.path() / "p");
        std::mt19937 random(seed);
        for (unsigned round = 0; round<names.size(); round += kThinning> 1 ? 4 : 1) {
            SCOPED_TRACE(fmt::format("seed {}, by {}", seed, names[round]));
            const analysis::Filters filters = random_filters(random, job.seconds());
            const views::Request request{.by = names[round], .function = "app+0x2000", .format = "json"};
            const read::Needs needs{.time = random() % 3 == 0 ? Time::coarse : Time::totals, .timeline_cells = 80};
            const auto expected = figures_of([&] { return analysis::Selection(whole, filters); }, request);
            reports += expected.contains("refusal") ? 0 : 1;
            for (const char* path : {"p", "p.strobo"}) {
                const auto select = [&] { return query::select(box.path() / path, filters, {.needs = needs}); };
                ASSERT_NO_FATAL_FAILURE(assert_same_figures(figures_of(select, request), expected)) << path;
            }
        }
    }
    EXPECT_GT(reports, kThinning > 1 ? 0 : 80);
}

TEST(ReducedReading, KeepsEachThreadsCostsInEachStretchOfATimeline) {
    for (unsigned seed = 1; seed < 5; seed += kThinning) {
        const Sandbox box;
        const MadeUpJob job(box.path(), seed, 4, 600);
        const profile::Profile whole = read::load(box.path());
        const profile::Profile coarse = read::load(
            box.path(), {.needs = {.time = Time::coarse, .timeline_cells = 80, .compares_threads_of_ranks = false}});
        const uint64_t stretch = coarse.joined_slice_nanoseconds;
        ASSERT_THAT(job.seconds() * 1e9 / static_cast<double>(stretch),
                    testing::AllOf(testing::Gt(5), testing::Le(21)));
        std::map<std::tuple<size_t, uint64_t, profile::NodeId, profile::MetricId>, double> differences;
        for (const auto& [profile, sign] : {std::pair{&whole, 1}, {&coarse, -1}}) {
            for (size_t id = 0; id < profile->threads.size(); ++id) {
                for (const profile::Cost& cost : profile->threads[id].costs)
                    differences[{id, format::Slices::start_of(cost.slice) / stretch, cost.node, cost.metric}] +=
                        sign * cost.value;
            }
        }
        for (const auto& [key, difference] : differences) ASSERT_NEAR(difference, 0, 1e-6);
        EXPECT_LT(cost_count(coarse), cost_count(whole));
    }
}

TEST(ReducedReading, HoldsNoMoreForALongerRunAndNextToNothingOfOtherRanks) {
    const Sandbox box;
    const MadeUpJob brief(box.path() / "brief", 1, 4, 2000 / kThinning);
    const MadeUpJob lasting(box.path() / "long", 1, 4, 20'000 / kThinning);
    pack::save(box.path() / "long", box.path() / "long.strobo");
    const auto held = [&](const char* path, const analysis::Filters& filters) {
        return query::select(box.path() / path, filters, {.needs = {.time = Time::totals}}).profile();
    };
    for (const char* path : {"long", "long.strobo"}) {
        const profile::Profile all = held(path, {});
        // Its threads filled many batches after their rows said that they had ended.
        EXPECT_THAT(all.run.warnings, testing::Each(testing::HasSubstr("is gone")));
        EXPECT_LT(cost_count(all), (kThinning > 1 ? 3 : 1.5) * static_cast<double>(cost_count(held("brief", {}))));
        for (const profile::Thread& thread : held(path, {.ranks = "0-1"}).threads)
            EXPECT_EQ(thread.costs.size() > 25, thread.process < 2) << path;
    }
}

}  // namespace
}  // namespace strobo::test
