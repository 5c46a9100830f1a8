#include <gmock/gmock.h>

#include <sstream>

#include "offline/archive/format1.h"
#include "offline/archive/format1_classes.h"
#include "offline/archive/validation.h"
#include "offline/read/load.h"
#include "tests/support/sandbox.h"

namespace strobo::test::versions {

/// One class, before and after it gained a member.
struct First {
    std::string name;
};

struct Second {
    std::string name;
    uint32_t added = 7;
};

}  // namespace strobo::test::versions

STROBO_ARCHIVE_CLASS(strobo::test::versions, First, 1, x.name)
STROBO_ARCHIVE_CLASS(strobo::test::versions, Second, 2, x.name, STROBO_SINCE(2, x.added))

namespace strobo::test {
namespace {

/// Saves the value, and gives `load` an archive to read it from.
template <typename Value, typename Load>
auto saved_and_loaded(Value value, const Load& load) {
    std::stringbuf bytes;
    archive::Writer writer(bytes, archive::kArchiveFlags);
    archive::transfer(writer, value);
    archive::Reader reader(bytes, archive::kArchiveFlags);
    return load(reader);
}

template <typename Item>
std::vector<Item> load_list(archive::Reader& reader) {
    std::vector<Item> items;
    archive::transfer(reader, items);
    return items;
}

TEST(ClassVersions, AMemberThatAnOlderVersionLacksKeepsItsDefault) {
    using testing::FieldsAre;
    EXPECT_THAT(saved_and_loaded(std::vector<versions::First>{{"a"}, {"b"}}, load_list<versions::Second>),
                testing::ElementsAre(FieldsAre("a", 7), FieldsAre("b", 7)));
    EXPECT_THAT(saved_and_loaded(std::vector<versions::Second>{{"a", 1}, {"b", 2}}, load_list<versions::Second>),
                testing::ElementsAre(FieldsAre("a", 1), FieldsAre("b", 2)));
}

TEST(ClassVersions, ANewerOneIsRefusedAndNotMisread) {
    EXPECT_THAT(
        [] {
            saved_and_loaded(std::vector<versions::Second>{{"a", 1}}, load_list<versions::First>);
        },
        testing::ThrowsMessage<records::Damage>(testing::HasSubstr("version")));
}

/// It has what the stored profile of format 1 lacks: MPI, OpenMP and a program's function that is named as a marker.
archive::format1::Profile parallel_job_of_format1() {
    archive::format1::Profile old{.events = {{"cycles", true, 0.5}}};
    old.modules = {{}, {"app", "/opt/app"}, {"MPI", "", "", true}, {"libm.so.6", "/lib/libm.so.6", "", true}};
    old.functions = {
        {"[unattributed]", 0}, {"f [OpenMP region 0]", 1}, {"MPI_Send", 2}, {"[OpenMP idle]", 0}, {"exp", 3},
        {"[strobo]", 1}};
    old.locations = {{0}, {1}, {2}, {3}, {4}, {5, {}, 0, true}};
    old.nodes = {{0}, {1}, {2}, {0, 1}, {3, 2}, {0, 3}, {3, 4}, {3, 5}};
    old.regions.resize(1);
    old.processes.resize(1);
    old.threads = {{.event_totals = {900}}};
    old.threads[0].costs = {{.node = 4, .value = 1, .metric = 1, .activity = 1},
                            {.node = 5, .value = 2, .activity = 2},
                            {.node = 6, .value = 900, .metric = 2},
                            {.node = 7, .value = 3},
                            {.node = 3, .value = 4}};
    return old;
}

TEST(Format1, NamesBecomeKindsAndNumbersBecomeTables) {
    const profile::Profile made = saved_and_loaded(parallel_job_of_format1(), archive::load_format1);
    archive::validate(made);
    std::vector<std::string> costs;
    for (const profile::Cost& cost : made.threads.at(0).costs) {
        const profile::Function& function = made.function_at(cost.node);
        costs.push_back(function.name + ", " + traits_of(made.frame_at(cost.node).kind).name + ", " +
                        name_of(function.kind) + ", " + made.metrics[cost.metric].name + ", " +
                        made.activities[cost.activity].name + (function.parallel_region ? ", region" : ""));
    }
    EXPECT_THAT(costs,
                testing::ElementsAre("MPI_Send, marker, mpi, off-CPU time, mpi",
                                     "[OpenMP idle], marker, openmp, CPU time, openmp-wait",
                                     "exp, native, math, cycles, compute", "[strobo], inlined, own, CPU time, compute",
                                     "f [OpenMP region 0], native, own, CPU time, compute, region"));
    const profile::MetricId cycles = made.events().at(0);
    EXPECT_EQ(made.threads[0].total(cycles), 900);
    EXPECT_TRUE(made.metrics[cycles].by_deltas);
    EXPECT_EQ(made.metrics[cycles].counted_share, 0.5);
}

TEST(Format1, AnIdOutOfRangeIsDamage) {
    using Old = archive::format1::Profile;
    const std::function<void(Old&)> changes[] = {
        [](Old& old) { old.functions[1].module = 4; },         [](Old& old) { old.functions[1].file = 0; },
        [](Old& old) { old.locations[1].function = 6; },       [](Old& old) { old.nodes[4].parent = 4; },
        [](Old& old) { old.threads[0].costs[0].metric = 3; },  [](Old& old) { old.threads[0].costs[0].activity = 3; },
        [](Old& old) { old.threads[0].event_totals.clear(); },
    };
    for (const auto& change : changes) {
        Old old = parallel_job_of_format1();
        change(old);
        EXPECT_THROW(saved_and_loaded(old, archive::load_format1), records::Damage) << &change - changes;
    }
}

/// The CPU seconds of the program's own code at each address.
std::map<uint64_t, double> seconds_by_address(const std::string& stored, bool addresses) {
    const profile::Profile loaded =
        read::load(source_dir() / "tests/fixtures/format-2" / stored, {.addresses = addresses});
    std::map<uint64_t, double> seconds;
    for (const profile::Thread& thread : loaded.threads) {
        for (const profile::Cost& cost : thread.costs) {
            const profile::Module& module = loaded.modules[loaded.function_at(cost.node).module];
            if (cost.metric == profile::kCpuTime && module.name == "job")
                seconds[loaded.frame_at(cost.node).address] += cost.value;
        }
    }
    return seconds;
}

TEST(Addresses, AreInAnArchiveAsInItsDirectoryAndAreDroppedUnlessAskedFor) {
    const auto recorded = seconds_by_address("profile", true);
    const auto archived = seconds_by_address("job.strobo", true);
    ASSERT_GT(recorded.size(), 1U);
    EXPECT_EQ(archived.size(), recorded.size());
    double all = 0;
    for (const auto& [address, seconds] : recorded) {
        EXPECT_NEAR(archived.at(address), seconds, 1e-9) << address;
        all += seconds;
    }
    for (const char* stored : {"profile", "job.strobo"}) {
        EXPECT_THAT(seconds_by_address(stored, false),
                    testing::ElementsAre(testing::Pair(0, testing::DoubleNear(all, 1e-9))));
    }
}

}  // namespace
}  // namespace strobo::test
