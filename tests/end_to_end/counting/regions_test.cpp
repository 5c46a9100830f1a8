#include "tests/end_to_end/counting/node.h"

namespace strobo::test {
namespace {

json regions_of(const Sandbox& box, const std::string& name, const std::string& environment = "") {
    return json::parse(box.output_of(environment + " region_cases " + name));
}

json profiled_regions_of(const Sandbox& box, const std::string& name, const std::string& options = "") {
    box.run(fmt::format("strobo run -o {0} {1} -- region_cases {0}", name, options));
    return box.report(name + " --by region");
}

void expect_faults(const json& row, int calls, double faults) {
    EXPECT_EQ(row["calls"], calls) << row;
    EXPECT_NEAR(number(row["events"]["page-faults"]), faults, faults * 0.02) << row;
}

TEST(Regions, TenCallsOfAHundredFaultsReportAThousand) {
    const Sandbox box;
    const Outcome unprivileged =
        box.run_unprivileged("LD_LIBRARY_PATH=.copy/lib region_cases faults", {"region_cases"});
    for (const json& result : {regions_of(box, "faults"), json::parse(unprivileged.out)}) {
        expect_faults(row_named(result, "touch"), 10, 1000);
        expect_faults(row_named(result, "outer"), 1, 1500);
        EXPECT_EQ(row_named(result, "touch")["path"], "outer/touch");
        EXPECT_EQ(row_named(result, "touch")["events"].at("cycles").is_null(), result["missing"].contains("cycles"));
    }
}

TEST(Regions, TheEnvironmentChoosesTheEventsAndABadListLosesNothing) {
    const Sandbox box;
    const json bad = regions_of(box, "faults", "STROBO_EVENTS=page-fualts");
    expect_faults(row_named(bad, "touch"), 10, 1000);
    EXPECT_THAT(bad["warnings"][0], HasSubstr("Did you mean page-faults?"));
    SKIP_UNLESS_PERF_EVENT();
    const json events = row_named(regions_of(box, "faults", "STROBO_EVENTS=page-faults:u"), "touch")["events"];
    EXPECT_EQ(events.size(), 1U);
    EXPECT_NEAR(number(events["page-faults:u"]), 1000, 20);
}

TEST(Regions, WithNoEventsStillHaveCallsAndTimes) {
    const Sandbox box;
    for (const json& result :
         {regions_of(box, "faults", "STROBO_EVENTS=None"), profiled_regions_of(box, "faults", "-e none")}) {
        const json row = row_named(result, "touch");
        EXPECT_EQ(row["calls"], 10);
        EXPECT_GT(row["cpu_seconds"], 0);
        EXPECT_THAT(row.dump(), Not(HasSubstr("page-faults")));
    }
}

TEST(Regions, ThreadsAreSummedWhileRunningAndAfterTheyEnd) {
    expect_faults(row_named(regions_of(Sandbox(), "threads"), "touch"), 50, 5000);
}

TEST(Regions, CpuTimeMatchesTheThreadsClockForLongShortAndSleepingCalls) {
    for (const char* events : {"page-faults", "task-clock"}) {
        const json result = regions_of(Sandbox(), "times", fmt::format("STROBO_EVENTS={}", events));
        for (size_t index = 0; index < 3; index++) {
            const json bounds = json::parse(result["notes"][index].get<std::string>());
            const json& row = result["rows"][index];
            EXPECT_GE(number(row["cpu_seconds"]), 0.95 * number(bounds[0])) << row;
            EXPECT_LE(number(row["cpu_seconds"]), 1.05 * number(bounds[1])) << row;
        }
        EXPECT_GE(row_named(result, "sleep")["wall_seconds"], 500 * 20e-6);
    }
}

TEST(Regions, RecursionIsCountedOnce) {
    const json result = regions_of(Sandbox(), "nesting");
    expect_faults(row_named(result, "recursive"), 20, 200);
    EXPECT_EQ(row_named(result, "deep")["calls"], 50'000);
    EXPECT_EQ(result["rows"].size(), 7U);
}

TEST(Regions, AResetZeroesEveryThreadsFigures) {
    const json result = regions_of(Sandbox(), "resets");
    expect_faults(row_named(result, "touch"), 1, 100);
    EXPECT_EQ(row_named(result, "kept")["calls"], 0);
}

TEST(Regions, MisuseGivesErrorCodesAndLosesNothing) {
    const Sandbox box;
    const json result = regions_of(box, "misuse");
    ASSERT_EQ(result["rows"].size(), 1U);
    EXPECT_EQ(result["rows"][0]["calls"], 1);
    // The program's own checks fault in a little of libc.
    EXPECT_NEAR(number(result["rows"][0]["events"]["page-faults"]), 205, 5);
    EXPECT_THAT(result["warnings"][0], HasSubstr("matched no begin: 2"));
    EXPECT_EQ(box.output_of("region_cases too_many"), "ok\n");
    EXPECT_THAT(box.output_of("strobo info --errors"), HasSubstr("STROBO_ERROR_UNMATCHED_END"));
}

TEST(Regions, ForkedChildrenCountAfreshAndAppendToOneFile) {
    SKIP_UNLESS_PERF_EVENT();
    const Sandbox box;
    EXPECT_LT(row_named(regions_of(box, "forks"), "across")["events"]["page-faults"], 200);
    EXPECT_EQ(box.output_of("grep -c ^host all.csv; awk -F, '$4 == \"across\" { print $8, int($11 / 100) }' all.csv"),
              "1\n1 10\n1 10\n1 10\n1 10\n");
}

TEST(Regions, WiderScopesCountTheirCpus) {
    SKIP_UNLESS_WHOLE_CPUS();
    const Sandbox box;
    const machine::Topology topology = machine::read_topology();
    const auto cpus = static_cast<double>(topology.cpus.size());
    const auto cpus_counted = [](const json& result, const char* name) {
        const json row = row_named(result, name);
        EXPECT_EQ(row["scope"], name);
        return number(row["events"]["cpu-clock"]) * 1e-9 / number(row["wall_seconds"]);
    };
    const json result = regions_of(box, "scopes");
    EXPECT_LT(cpus_counted(result, "thread"), 0.25);
    EXPECT_THAT(cpus_counted(result, "core"),
                AllOf(testing::Gt(0.75), testing::Lt(std::ceil(cpus / topology.cores) * 1.25)));
    EXPECT_NEAR(cpus_counted(result, "system") / cpus, 1, 0.25);

    const auto sockets = static_cast<double>(write_ticking_server(box));
    EXPECT_NEAR(cpus_counted(regions_of(box, "scopes", "STROBO_SYSFS=sys"), "socket"), 1, 0.25);
    const json uncore = regions_of(box, "sockets", "STROBO_SYSFS=sys");
    EXPECT_NEAR(number(row_named(uncore, "system")["metrics"]["package_watts"]) / sockets, 100, 25);
    EXPECT_TRUE(row_named(uncore, "thread")["events"]["memory-read-bytes"].is_null());

    if (perf::read_number("/proc/sys/kernel/perf_event_paranoid") <= 0 || geteuid() != 0) return;
    const Outcome refused = box.run_unprivileged("LD_LIBRARY_PATH=.copy/lib region_cases scopes", {"region_cases"});
    EXPECT_THAT(json::parse(refused.out)["notes"][0], HasSubstr("perf_event_paranoid=0"));
}

TEST(Regions, NamesStayTextInEveryFormat) {
    const Sandbox box;
    const std::string shown = R"(=1+1, "q"\x0a\x1b[2J\xff größe)";
    EXPECT_EQ(regions_of(box, "names")["rows"][0]["name"], shown);
    EXPECT_THAT(box.read("names.txt"), AllOf(HasSubstr("\n" + shown + "  "), HasSubstr(R"(Note: a\x09note)")));
    EXPECT_THAT(box.read("names.csv"), HasSubstr(R"(,"'=1+1, ""q""\x0a)"));
}

TEST(RegionsUnderRun, AppearInTheReportWithExactCounts) {
    const Sandbox box;
    expect_faults(row_named(profiled_regions_of(box, "faults"), "touch"), 10, 1000);
    expect_faults(row_named(profiled_regions_of(box, "threads", "-r 2000"), "touch"), 50, 5000);
    expect_faults(row_named(profiled_regions_of(box, "killed"), "touch"), 10, 1000);
    EXPECT_EQ(row_named(profiled_regions_of(box, "many_calls"), "tiny")["calls"], 100'000);
    SKIP_UNLESS_PERF_EVENT();
    const json forked = profiled_regions_of(box, "forks");
    EXPECT_EQ(row_named(forked, "across")["calls"], 5);
    EXPECT_EQ(row_named(forked, "before")["calls"], 1);
}

TEST(RegionsUnderRun, AllTenThousandAppear) {
    const Sandbox box;
    box.output_of("strobo run -o p -- region_cases too_many");
    const json regions = box.report("p --by region");
    EXPECT_GE(regions["rows"].size(), 10'000U);
    EXPECT_EQ(row_named(regions, "9999")["calls"], 2);
}

TEST(RegionsUnderRun, NeitherForksNorExitsFromHandlersDeadlock) {
    EXPECT_EQ(Sandbox().output_of("region_cases storm && strobo run -r 1000 -o p -- region_cases storm"), "ok\nok\n");
}

TEST(RegionsUnderRun, FilterTheSamplesWhichPauseAndCarryNotes) {
    const Sandbox box;
    const json regions = profiled_regions_of(box, "phases", "-r 250");
    EXPECT_NEAR(number(row_named(regions, "solve")["self_seconds"]), 0.3, 0.03);
    EXPECT_NEAR(number(row_named(regions, "quiet")["cpu_seconds"]), 0.15, 0.01);
    // The sampler takes dozens of faults of its own in there.
    EXPECT_LE(row_named(regions, "solve")["events"]["page-faults"], 10);
    const json solve = box.report("phases --region solve");
    EXPECT_NEAR(self_seconds(solve, "hot_spot"), 0.3, 0.04);
    EXPECT_EQ(self_seconds(solve, "other_work"), 0);
    EXPECT_EQ(self_seconds(box.report("phases"), "while_paused"), 0);
    EXPECT_THAT(box.output_of("strobo report phases"), HasSubstr("mesh 64x64"));
}

}  // namespace
}  // namespace strobo::test
