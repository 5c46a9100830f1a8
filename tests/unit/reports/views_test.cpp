#include <gmock/gmock.h>

#include "tests/support/sandbox.h"
#include "tests/unit/reports/made_up.h"

namespace strobo::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

MadeUp small_program() {
    MadeUp run({"page-faults", "cycles"});
    run.sample({"main", "solve", "flux"}, 500);
    run.sample({"main", "solve"}, 100);
    run.sample({"main", "solve", "libc.so.6!memset"}, 75);
    run.sample({"main", "setup", "libc.so.6!memset"}, 25);
    run.sample({"main", "setup", "flux"}, 100);
    run.overflow(0, "libc.so.6!memset", 4000, 400);
    return run;
}

TEST(FunctionView, HasTheDocumentedKeysAndNullForWhatWasNotCounted) {
    const auto report = small_program().json();
    EXPECT_EQ(report["schema"], 1);
    EXPECT_EQ(report["by"], "function");
    EXPECT_EQ(report["totals"]["samples"], 800);
    EXPECT_EQ(report["totals"]["cpu_seconds"], 8);
    EXPECT_EQ(report["totals"]["complete_stack_share"], 1);
    EXPECT_EQ(report["totals"]["events"], (nlohmann::json{{"page-faults", 4000}, {"cycles", nullptr}}));
    EXPECT_THAT(column_of(report, "/name"), ElementsAre("flux", "solve", "memset", "main", "setup"));
    EXPECT_THAT(column_of(report, "/self_seconds"), ElementsAre(6, 1, 1, 0, 0));
    EXPECT_THAT(column_of(report, "/total_seconds"), ElementsAre(6, 6.75, 1, 8, 1.25));
    EXPECT_THAT(column_of(report, "/events/page-faults"), ElementsAre(0, 0, 4000, 0, 0));
    EXPECT_THAT(column_of(report, "/events/cycles"), testing::Each(nullptr));
    // Wilson's interval for 600 of 800.
    EXPECT_NEAR(report["rows"][0]["self_interval"][0], 8 * 0.7188, 0.001);
    EXPECT_NEAR(report["rows"][0]["self_interval"][1], 8 * 0.7788, 0.001);
    EXPECT_THAT(column_of(small_program().json({.by = "module"}), "/self_seconds"), ElementsAre(7, 1));
}

TEST(FunctionView, SharesAFunctionsEventsAmongItsCallersAndSaysSo) {
    const MadeUp run = small_program();
    const auto report = run.json({}, {.event = "PAGE-FAULTS"});
    EXPECT_THAT(column_of(report, "/name"), ElementsAre("memset", "main", "solve", "setup", "flux"));
    EXPECT_THAT(column_of(report, "/total_events/page-faults"), ElementsAre(4000, 4000, 3000, 1000, 0));
    EXPECT_EQ(run.json({}, {.function = "setup"})["totals"]["events"]["page-faults"], 1000);
    EXPECT_THAT(run.text({.by = "tree"}), AllOf(HasSubstr("faults~"), HasSubstr("~ Estimated")));
    EXPECT_THAT(run.text(), Not(HasSubstr("Estimated")));
}

TEST(FunctionView, DerivesMetricsFromSumsAndLeavesThemBlankOnFewSamples) {
    MadeUp run({"instructions", "cycles"});
    for (const auto& [instructions, cycles] : {std::pair{900.0, 100.0}, {100.0, 400.0}}) {
        run.add_thread();
        run.sample({"busy"}, 100);
        run.overflow(0, "busy", instructions, 50);
        run.overflow(1, "busy", cycles, 50);
    }
    run.sample({"rare"}, 300);
    run.overflow(0, "rare", 30, 3);
    run.overflow(1, "rare", 30, 3);
    run.profile.metrics[run.event(1)] = {.name = "cycles", .by_deltas = true, .counted_share = 0.5};
    const auto report = run.json({.sort = "IPC", .metrics = {"per_second = cycles / seconds"}});
    EXPECT_THAT(column_of(report, "/metrics/ipc"), ElementsAre(2, nullptr));
    EXPECT_THAT(column_of(report, "/metrics/per_second"), ElementsAre(250, nullptr));
    EXPECT_THAT(run.text({}, {.deltas = true}),
                AllOf(HasSubstr("cycles*"), HasSubstr("IPC*"), HasSubstr("scaled from 50% of the time")));
    EXPECT_THAT(run.refusal({.sort = "cycle"}), AllOf(HasSubstr("no column 'cycle'"), HasSubstr("events.cycles")));
}

TEST(CallViews, CountRecursionOnce) {
    MadeUp run;
    run.sample({"main", "even", "odd", "even", "odd", "leaf"}, 100);
    run.sample({"main", "even", "even", "even"}, 300);
    EXPECT_EQ(row_named(run.json(), "even")["total_seconds"], 4);
    EXPECT_EQ(row_named(run.json(), "odd")["total_seconds"], 1);

    const auto calls = run.json({.by = "calls", .function = "odd"});
    EXPECT_THAT(column_of(calls, "/relation"), ElementsAre("caller", "self", "callee", "callee"));
    EXPECT_THAT(column_of(calls, "/total_seconds"), ElementsAre(1, 1, 1, 1));
    const auto tree = run.json({.by = "tree"});
    EXPECT_THAT(column_of(tree, "/name"), ElementsAre("main", "even", "odd", "even", "odd", "leaf"));
    EXPECT_THAT(column_of(tree, "/self_seconds"), ElementsAre(0, 3, 0, 0, 0, 1));
}

TEST(CallViews, SplitAFunctionByItsCallersAndShowCutStacksApart) {
    MadeUp run = small_program();
    run.add({.node = run.node({"flux"}, profile::Node::kCutRoot), .samples = 200, .value = 2});
    const auto calls = run.json({.by = "calls", .function = "flux"});
    EXPECT_THAT(column_of(calls, "/name"), ElementsAre("solve", "[unknown callers]", "setup", "flux"));
    EXPECT_THAT(column_of(calls, "/total_seconds"), ElementsAre(5, 2, 1, 8));
    EXPECT_EQ(calls["totals"]["complete_stack_share"], 0.8);
    EXPECT_THAT(column_of(run.json({.by = "tree"}), "/depth"), ElementsAre(0, 1, 2, 2, 1, 2, 2, 0, 1));
    EXPECT_THAT(run.text({.by = "tree"}),
                ContainsRegex("├ main.*│ ├ solve.*│ │ ├ flux.*│ └ setup.*└ \\[unknown callers"));
    EXPECT_THAT(run.text({.by = "tree", .least_percent = 15}), Not(HasSubstr("setup")));
}

TEST(CallViews, KeepBothEndsOfADeepStackOnTheScreen) {
    MadeUp run;
    std::vector<std::string> frames = {"main"};
    for (int depth = 0; depth < 200; ++depth) {
        frames.push_back("level" + std::to_string(depth));
        run.sample({frames}, 1);
        frames.emplace_back("side");
        run.sample(frames, 1);
        frames.pop_back();
    }
    EXPECT_THAT(run.text({.by = "tree", .least_percent = 0}, {}, {.width = 80}),
                AllOf(HasSubstr("main"), HasSubstr("level199")));
}

TEST(LineViews, ChargeInlinedCodeToItsOwnLineAndItsCallSiteToTheTotal) {
    MadeUp run;
    run.profile.files[0].text =
        "\xef\xbb\xbfint dot() {\r\n\treturn a * b;\r\n}\r\nint solve() {\r\n\tdot();\r\n\tmore;\r\n}\r\n";
    run.sample({"solve@5", "dot@2+"}, 300);
    run.sample({"solve@6"}, 100);
    EXPECT_THAT(column_of(run.json({.by = "line"}), "/name"), ElementsAre("app.c:2", "app.c:6", "app.c:5"));
    EXPECT_THAT(run.text(), HasSubstr("dot (inlined)"));
    EXPECT_THAT(column_of(run.json({}, {.fold_inlined = true}), "/self_seconds"), ElementsAre(4));

    const auto source = run.json({.by = "source", .function = "solve"});
    EXPECT_THAT(column_of(source, "/source"), ElementsAre("    dot();", "    more;", "}"));
    EXPECT_THAT(column_of(source, "/total_seconds"), ElementsAre(3, 1, 0));
    run.profile.files[0].text.reset();
    EXPECT_THAT(run.text({.by = "source", .function = "solve"}), HasSubstr("/src/app.c is not shown"));
    EXPECT_THAT(small_program().refusal({.by = "source", .function = "flux"}), HasSubstr("Build it with -g"));
}

TEST(Filters, KeepPartOfASliceAndWholeNestedRegions) {
    MadeUp run;
    run.profile.regions = {{}, {"step", 0, {{0, 10, 3.5, 3, {{"page-faults", 70}}}}}, {"halo", 1, {{0, 20, 1.5, 1}}}};
    run.sample({"main", "early"}, 100).slice = 0;
    run.sample({"main", "late"}, 200) = {
        .node = run.node({"main", "late"}), .samples = 200, .value = 2, .slice = 20, .region = 1};
    run.sample({"main", "libm.so.6!exp"}, 100).region = 2;
    const auto seconds = [&](const analysis::Filters& filters) {
        return run.json({}, filters)["totals"]["cpu_seconds"].get<double>();
    };
    EXPECT_NEAR(seconds({.time_range = " 1.025s : "}), 1, 1e-9);
    EXPECT_EQ(seconds({.time_range = ":0.5"}), 2);
    EXPECT_EQ(seconds({.region = "step"}), 3);
    EXPECT_EQ(seconds({.region = "step/halo"}), 1);
    EXPECT_EQ(seconds({.module = "libm"}), 1);

    const auto regions = run.json({.by = "region"});
    EXPECT_THAT(column_of(regions, "/name"), ElementsAre("step", "halo", "[no region]"));
    EXPECT_THAT(column_of(regions, "/calls"), ElementsAre(10, 20, nullptr));
    EXPECT_THAT(column_of(regions, "/total_seconds"), ElementsAre(3, 1, 1));
    EXPECT_THAT(column_of(regions, "/events/page-faults"), ElementsAre(70, nullptr, nullptr));
}

TEST(Filters, LeaveAShareTheIntervalOfTheSelectedSamples) {
    const auto flux = row_named(small_program().json({}, {.function = "setup"}), "flux");
    // Wilson's intervals for 100 of the 125 selected samples, and for 100 of all 800.
    EXPECT_NEAR(flux["share_interval"][1], 0.8607, 0.001);
    EXPECT_NEAR(flux["self_interval"][1], 8 * 0.1497, 0.001);
}

TEST(Filters, FindAFunctionByAnyClearPartOfItsNameAndRefuseTheRest) {
    MadeUp run({"cycles"});
    run.sample({"ns::Pair<int>::compute"}, 100);
    run.sample({"ns::Bond::compute"}, 200);
    for (const char* name : {"ns::Pair<int>::compute", "ns::Pair<…>::compute", " Pair::compute ", "pair::COMP"}) {
        EXPECT_EQ(run.json({}, {.function = name})["totals"]["cpu_seconds"], 1) << name;
    }
    EXPECT_THAT(run.refusal({}, {.function = "compute"}), HasSubstr("could be ns::Bond::compute, ns::Pair::compute"));
    EXPECT_THAT(run.refusal({}, {.function = "absent"}), HasSubstr("no sample was taken in a function 'absent'"));
    EXPECT_THAT(run.refusal({}, {.module = "libz"}), HasSubstr("no module 'libz'. It has app."));
    EXPECT_THAT(run.refusal({}, {.ranks = "3-1"}), HasSubstr("not a list of ranks"));
    EXPECT_THAT(run.refusal({}, {.ranks = "0"}), HasSubstr("no rank '0'. It has none."));
    EXPECT_THAT(run.refusal({}, {.threads = "7"}), HasSubstr("no thread '7'"));
    EXPECT_THAT(run.refusal({}, {.event = "cycles"}), HasSubstr("no selected thread counted"));
    EXPECT_THAT(run.refusal({}, {.time_range = "11:"}), HasSubstr("lasted only 10.00 s"));
    for (const char* range : {"5", "5:2", "a:b", "-1:2", "nan:3"}) {
        EXPECT_THAT(run.refusal({}, {.time_range = range}), HasSubstr("not a time range")) << range;
    }
}

TEST(Header, SaysWhatTheSamplesCoverWhatTheyCostAndWhatWasLost) {
    MadeUp run = small_program();
    run.profile.run.rate = 1000;
    run.profile.run.missing_ranks = {2, 3, 4, 9};
    run.profile.run.warnings = {"x.blobs is cut short"};
    run.profile.threads[0].overhead_seconds = 0.025;
    run.profile.processes[0].cpu_seconds = 10;
    run.profile.processes[0].lost_samples = 200;
    EXPECT_THAT(run.text(), AllOf(HasSubstr("./app input"), HasSubstr("800 at 80 Hz (1000 asked)"),
                                  HasSubstr("80.0% of the CPU time"), HasSubstr("cost 0.25%"),
                                  HasSubstr("ranks 2-4,9 left no profile"), HasSubstr("200 samples"),
                                  HasSubstr("x.blobs is cut short"), HasSubstr("cycles not counted")));
    EXPECT_THAT(views::report(analysis::Selection(run.profile), {.format = "csv"}, {}).warnings,
                testing::Contains(HasSubstr("x.blobs is cut short")));
}

TEST(Header, TheCpuTimeOfAProcessThatWasNotSeenToExitIsALowerBound) {
    MadeUp run;
    run.add_thread();
    EXPECT_THAT(run.text(), testing::Not(HasSubstr("at least")));
    run.profile.processes[0].ending = profile::Process::Ending::killed_or_running;
    EXPECT_THAT(run.text(), HasSubstr("No sample was taken."));
    run.sample({"main"}, 100);
    EXPECT_THAT(run.text(), HasSubstr("at least 1.00 s of CPU time"));
}

TEST(Intervals, LeaveRoomForTheCpuTimeOfAFunctionThatWasOnlySeenToSleep) {
    MadeUp run;
    run.add_thread();
    run.sample({"main", "work"}, 100);
    run.sleep({"main", "nap"}, 2);
    const nlohmann::json interval = row_named(run.json({}, {.clock = "wall"}), "nap")["self_interval"];
    EXPECT_EQ(interval[0], 2);
    EXPECT_NEAR(interval[1], 2.037, 0.001);
}

TEST(Intervals, OnTheWallClockLeaveRoomForTimeOffTheCpuThatHasNoPlace) {
    MadeUp run;
    run.add_thread();
    run.sample({"main", "work"}, 100);
    profile::Builder builder(run.profile);
    run.add({.node = builder.marker_node(profile::Node::kStacklessRoot, profile::Marker::unattributed),
             .value = 3,
             .metric = profile::kOffCpuTime});
    EXPECT_NEAR(row_named(run.json({}, {.clock = "wall"}), "work")["self_interval"][1], 4, 0.001);
    EXPECT_NEAR(row_named(run.json(), "work")["self_interval"][1], 1, 0.001);
}

TEST(Intervals, OfATotalLeaveRoomForStacksWithAGap) {
    MadeUp run;
    run.add_thread();
    run.sample({"main", "solve"}, 4000);
    run.sample({"main", "setup"}, 4000);
    run.add({.node = run.node({"kernel"}, profile::Node::kCutRoot), .samples = 2000, .value = 20});
    const nlohmann::json report = run.json();
    EXPECT_NEAR(row_named(report, "solve")["total_interval"][1], 61, 0.1);
    EXPECT_NEAR(row_named(report, "solve")["self_interval"][1], 41, 0.1);
    EXPECT_NEAR(row_named(report, "kernel")["total_interval"][1], 20.8, 0.1);
    EXPECT_NEAR(row_named(report, "main")["total_interval"][1], 100, 0.01);
}

TEST(Intervals, GrowWithTheQueuingThatSamplesPlaceAndWithTheCostOfSignals) {
    MadeUp run;
    run.add_thread();
    run.sample({"main", "solve"}, 5000);
    run.sample({"main", "setup"}, 5000);
    run.sleep({"main", "nap"}, 2);
    profile::Thread& thread = run.profile.threads[0];
    const auto margin = [&](const char* clock) {
        return row_named(run.json({}, {.clock = clock}), "solve")["self_interval"][1].get<double>() - 50;
    };
    thread.cpu_seconds = 100;
    thread.queued_seconds = 200;
    EXPECT_NEAR(margin("cpu"), 0.98, 0.01);
    EXPECT_NEAR(margin("wall"), 3 * 0.98, 0.01);
    thread.calibrated_overhead_seconds = 4;
    EXPECT_NEAR(margin("cpu"), std::hypot(0.98, 1), 0.01);
}

TEST(Header, EveryViewOfARunWithoutSamplesSaysSo) {
    MadeUp run({"page-faults"});
    run.add_thread(0);
    for (const std::string& by : views::flat_views()) {
        EXPECT_THAT(run.text({.by = by}), HasSubstr("Too little CPU time for a sample")) << by;
        EXPECT_EQ(run.json({.by = by})["totals"]["complete_stack_share"], nullptr) << by;
    }
}

}  // namespace
}  // namespace strobo::test
