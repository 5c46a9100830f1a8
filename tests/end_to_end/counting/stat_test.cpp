#include "tests/end_to_end/counting/node.h"

namespace strobo::test {
namespace {

json stat_of(const Sandbox& box, const std::string& arguments, const std::string& environment = "") {
    return json::parse(box.output_of(environment + " strobo stat --format json -o - " + arguments));
}

double sum_over(const json& rows, const std::string& pointer) {
    double sum = 0;
    for (const json& row : rows) sum += number(row.at(json::json_pointer(pointer)));
    return sum;
}

// perf runs strobo, so both see the same run of the program. perf's counts include strobo's own, which a run of
// `true` measures.
TEST(Stat, AgreesWithPerfStatOnSoftwareEventsAndTsc) {
    if (!perf_event_is_allowed(PerfReach::own_kernel_mode)) GTEST_SKIP() << "this user may not count kernel mode";
    const Sandbox box;
    if (box.run("perf stat -e task-clock true").status != 0) GTEST_SKIP() << "perf does not work here";
    std::string events = "page-faults,minor-faults,task-clock";
    if (std::filesystem::exists("/sys/bus/event_source/devices/msr/events/tsc")) events += ",msr/tsc/";
    const auto excess_of_perf = [&](const std::string& program) {
        box.output_of(fmt::format("perf stat -x, -o perf.csv -e {0} strobo stat -e {0} --format json -o out -- {1}",
                                  events, program));
        const json ours = json::parse(box.read("out"))["totals"]["events"];
        std::map<std::string, std::pair<double, double>> figures;
        for (const auto& [name, count] : ours.items()) {
            const double theirs =
                std::stod(box.output_of(fmt::format("grep -F ,{}, perf.csv", name))) * (name == "task-clock" ? 1e6 : 1);
            figures[name] = {number(count), theirs - number(count)};
        }
        return figures;
    };
    box.output_of("strobo stat -o out true");
    const auto idle = excess_of_perf("true");
    for (const auto& [name, figures] : excess_of_perf("known_counts 0.5")) {
        const auto [count, excess] = figures;
        EXPECT_NEAR(count, count + excess - idle.at(name).second, count * 0.01) << name;
    }
}

TEST(Stat, CountsThreadsAndChildrenWithOrWithoutPrivileges) {
    const Sandbox box;
    const std::string command = "strobo stat --format json -o - -- known_counts 0.03";
    for (const Outcome& outcome : {box.run(command), box.run_unprivileged(command, {"known_counts"})}) {
        ASSERT_EQ(outcome.status, 0) << outcome;
        const json result = json::parse(outcome.out);
        const json& totals = result["totals"];
        EXPECT_NEAR(number(totals["events"]["page-faults"]), 30'150, 150);
        EXPECT_GE(totals["events"]["context-switches"], 250);
        EXPECT_NEAR(number(totals["usage"]["minor_faults"]), 30'150, 150);
        EXPECT_GE(totals["cpu_seconds"], 0.09);
        EXPECT_EQ(totals["events"].at("cycles").is_null(), result["missing"].contains("cycles"));
        EXPECT_EQ(totals["metrics"].at("ipc").is_null(), result["missing"].contains("cycles"));
    }
}

TEST(Stat, ASetuidProgramsCountsAreMissingAndNotZero) {
    SKIP_UNLESS_PERF_EVENT();
    if (geteuid() != 0) GTEST_SKIP() << "only root can give a program away";
    const Sandbox box;
    box.output_of("install -o 65534 -m 4755 $(type -P id) other_id");
    if (box.output_of("./other_id -u") != "65534\n") GTEST_SKIP() << "setuid has no effect here";
    box.output_of("strobo stat --format json -o out ./other_id");
    const json result = json::parse(box.read("out"));
    EXPECT_TRUE(result["totals"]["events"].at("task-clock").is_null());
    EXPECT_THAT(result["missing"].at("task-clock"), HasSubstr("setuid"));
    EXPECT_GT(result["totals"]["events"]["page-faults"], 0);
    EXPECT_GT(result["totals"]["cpu_seconds"], 0);
}

TEST(Stat, LeavesTheProgramItsStreamsSignalsDescriptorsAndStatus) {
    const Sandbox box;
    const std::string look =
        "sh -c 'cat; grep -E \"^Sig(Blk|Ign)\" /proc/self/status; ls /proc/self/fd; ulimit -n; exit 7'";
    const std::string setting = "ulimit -Sn 200; trap '' HUP; echo in | ";
    const Outcome counted = box.run(setting + "strobo stat -- " + look);
    EXPECT_EQ(counted.status, 7);
    EXPECT_EQ(counted.out, box.run(setting + look).out);
    EXPECT_THAT(counted.err, AllOf(HasSubstr("page-faults"), HasSubstr("Source: ")));
    EXPECT_EQ(box.run("strobo stat -o /dev/full sh -c 'exit 7'").status, 7);
    EXPECT_EQ(box.run("strobo stat -o /dev/full true").status, 2);
    EXPECT_EQ(box.run("strobo stat -- no-such-program").status, 127);
    EXPECT_EQ(box.run("strobo stat -- /etc/passwd").status, 126);
}

TEST(Stat, DiesOfTheProgramsSignalAndPassesOnItsOwn) {
    const Sandbox box;
    // Unlike a shell, xargs tells death by a signal from an exit with the same number.
    EXPECT_EQ(box.run("ulimit -c 0; xargs strobo stat -o out sh -c 'kill -SEGV $$'").status, 125);
    EXPECT_THAT(box.read("out"), HasSubstr("status 139"));
    const Outcome outcome = box.run(R"(mkfifo ready
        strobo stat -o out sh -c 'trap "exit 9" TERM; echo > ready; while :; do sleep 0.02; done' &
        read < ready; kill -TERM $!; wait $!)");
    EXPECT_EQ(outcome.status, 9);
    EXPECT_THAT(box.read("out"), AllOf(HasSubstr("status 9"), Not(HasSubstr("status 139"))));
}

TEST(Stat, IntervalsAddUpToTheTotalInEveryFormat) {
    SKIP_UNLESS_PERF_EVENT();
    const Sandbox box;
    const std::string arguments =
        "--interval 20ms -e ' Page-Faults,' -e task-clock --metric 'rate=page-faults/seconds' ";
    const json result = stat_of(box, arguments + "known_counts 0.03");
    ASSERT_GE(result["intervals"].size(), 2U);
    for (const std::string event : {"Page-Faults", "task-clock"}) {
        EXPECT_EQ(sum_over(result["intervals"], "/totals/events/" + event), number(result["totals"]["events"][event]));
    }
    EXPECT_DOUBLE_EQ(result["totals"]["metrics"]["rate"],
                     number(result["totals"]["events"]["Page-Faults"]) / number(result["totals"]["seconds"]));
    const std::string csv = box.output_of("strobo stat -o - --format csv " + arguments + "sleep 0.1");
    EXPECT_THAT(
        csv, testing::MatchesRegex(
                 "time,name,seconds,cpu_seconds,events.Page-Faults,[^\n]*\n(0[.0-9]+,total,[^\n]*\n)+,total,[^\n]*\n"));
    EXPECT_EQ(box.output_of("strobo stat -o - " + arguments + "sleep 0.1 | grep -c '^ *time '"), "1\n");
}

TEST(Stat, CountsTheNodeByCpuAndSocketWithRatiosFromTheSums) {
    SKIP_UNLESS_WHOLE_CPUS();
    const Sandbox box;
    const machine::Topology topology = machine::read_topology();
    const std::string arguments = " -e page-faults,cpu-clock --metric 'ratio=page-faults/cpu-clock' known_counts";
    for (const auto& [option, rows] :
         {std::pair("--per-cpu", topology.cpus.size()), {"--per-socket", topology.sockets}, {"--system", 0}}) {
        const json result = stat_of(box, option + arguments);
        const json& events = result["totals"]["events"];
        ASSERT_EQ(result["rows"].size(), rows);
        EXPECT_GE(events["page-faults"], 30'000);
        EXPECT_NEAR(number(events["cpu-clock"]) * 1e-9 / number(result["totals"]["seconds"]) / topology.cpus.size(), 1,
                    0.01);
        EXPECT_DOUBLE_EQ(result["totals"]["metrics"]["ratio"],
                         number(events["page-faults"]) / number(events["cpu-clock"]));
        if (rows == 0) continue;
        EXPECT_EQ(sum_over(result["rows"], "/events/page-faults"), number(events["page-faults"]));
    }
    EXPECT_GE(stat_of(box, "--duration 0.05")["totals"]["seconds"], 0.045);
}

TEST(Stat, SumsMemoryAndEnergyOverBoxesAndSockets) {
    SKIP_UNLESS_WHOLE_CPUS();
    const Sandbox box;
    const auto sockets = static_cast<double>(write_ticking_server(box));
    const std::string sysfs = "STROBO_SYSFS=sys";
    const json result = stat_of(box, "-e memory,energy sleep 0.3", sysfs);
    ASSERT_EQ(result["by"], "socket");
    ASSERT_EQ(result["rows"].size(), sockets);
    // One late reading among the boxes moves a rate by its delay over the 0.3 s.
    const auto expect_rate = [](const json& place, const char* metric, double rate) {
        EXPECT_NEAR(number(place["metrics"][metric]) / rate, 1, 0.15) << metric;
    };
    expect_rate(result["rows"][0], "read_bytes_per_second", 3 * 64e9);
    expect_rate(result["rows"][0], "package_watts", 100);
    expect_rate(result["totals"], "write_bytes_per_second", sockets * 3 * 16e9);
    expect_rate(result["totals"], "dram_watts", sockets * 25);
    EXPECT_EQ(result["units"]["power/energy-pkg/"], "Joules");

    const json boxes = stat_of(box, "--per-box -e uncore_cha/event=0,name=ticks/,memory-read-bytes true", sysfs);
    ASSERT_EQ(boxes["rows"].size(), 5 * sockets);
    EXPECT_EQ(boxes["rows"][4]["name"], "uncore_imc_10");
    EXPECT_TRUE(boxes["rows"][4]["events"]["ticks"].is_null());
    EXPECT_GT(row_named(boxes, "uncore_cha_1")["events"]["ticks"], 0);

    const json cpus = stat_of(box, "--per-cpu -e energy,page-faults true", sysfs);
    EXPECT_TRUE(cpus["rows"][0]["events"]["power/energy-pkg/"].is_null());
    EXPECT_GT(cpus["totals"]["events"]["power/energy-pkg/"], 0);
    EXPECT_THAT(box.output_of(sysfs + " strobo stat -o - -e page-faults,energy true"),
                HasSubstr("Joules, of the whole node"));
}

TEST(Stat, OneRankANodeOpensTheNodesCounters) {
    SKIP_UNLESS_WHOLE_CPUS();
    const Sandbox box;
    write_ticking_server(box);
    const std::string mpirun = "mpirun.openmpi --allow-run-as-root --oversubscribe --mca oob_tcp_if_include lo -n 2 ";
    EXPECT_EQ(box.output_of(mpirun + "strobo stat --system -o node.txt echo ran && ls node*"), "ran\nran\nnode.txt\n");
    box.output_of("STROBO_SYSFS=sys " + mpirun + "strobo stat -e page-faults,energy --format json -o each.json true");
    const json second = json::parse(box.read("each.rank1.json"));
    EXPECT_GT(json::parse(box.read("each.json"))["totals"]["events"]["power/energy-pkg/"], 0);
    EXPECT_GT(second["totals"]["events"]["page-faults"], 0);
    EXPECT_THAT(second["missing"]["power/energy-pkg/"], HasSubstr("first rank"));

    // The first rank of a second node, and a launcher that gives no place on the node.
    box.output_of(
        "SLURM_PROCID=4 SLURM_LOCALID=0 SLURM_STEP_ID=0 SLURM_JOB_ID=1 strobo stat --system -o far true; test -s "
        "far.rank4");
    EXPECT_EQ(box.output_of(R"(for rank in 0 1 2; do
            PMIX_RANK=$rank strobo stat --system -o bare sh -c 'echo >> begun; until [ $(wc -l < begun) = 3 ]; do sleep 0.01; done' &
        done; wait; ls bare* | wc -l)"),
              "1\n");
}

TEST(Stat, RefusesBadRequestsBeforeTheProgramStarts) {
    const Sandbox box;
    box.write("sys/devices/system/cpu/online", "4000\n");
    const std::pair<const char*, const char*> cases[] = {
        {"-e page-fualts", "Did you mean page-faults?"},
        {"-e memory", "no memory controller"},
        {"--interval fast", "not a time"},
        {"--interval 0", "not a time"},
        {"--duration 1", "without a program"},
        {"--metric x=nothing", "was not counted"},
        {"--per-box", "needs an uncore event"},
        {"--per-cpu --per-socket", "excludes"},
        {"-o no/such/folder", "can't write 'no/such/folder'"},
    };
    for (const auto& [options, message] : cases) {
        const Outcome outcome = box.run(fmt::format("STROBO_SYSFS=sys strobo stat {} -- echo ran", options));
        EXPECT_EQ(outcome.status, 2) << options;
        EXPECT_EQ(outcome.out, "") << options;
        EXPECT_THAT(outcome.err, HasSubstr(message));
    }
}

TEST(Stat, WithoutPermissionNamesTheSourceAndWhatToChange) {
    SKIP_UNLESS_PERF_EVENT();
    const Sandbox box;
    if (std::stoi(box.read("/proc/sys/kernel/perf_event_paranoid")) <= 0) GTEST_SKIP() << "anyone may count CPUs here";
    const Outcome outcome = box.run_unprivileged("strobo stat --source perf --per-cpu -- echo ran");
    EXPECT_EQ(outcome.status, 2);
    EXPECT_EQ(outcome.out, "");
    EXPECT_THAT(outcome.err, AllOf(HasSubstr("perf_event: "), HasSubstr("sysctl kernel.perf_event_paranoid=0")));
}

TEST(Clocks, ReadsEveryCpusTscThroughPerfEvent) {
    SKIP_UNLESS_WHOLE_CPUS();
    if (!std::filesystem::exists("/sys/bus/event_source/devices/msr/events/tsc")) GTEST_SKIP() << "there is no msr PMU";
    const json result = json::parse(Sandbox().output_of("strobo clocks --source perf --format json"));
    ASSERT_EQ(result["readings"].size(), 1U);
    const json& reading = result["readings"][0];
    EXPECT_EQ(reading["rows"].size(), machine::read_topology().cpus.size());
    const double hertz = number(reading["totals"]["tsc"]) / number(reading["seconds"]) / reading["rows"].size();
    EXPECT_THAT(hertz, AllOf(testing::Gt(0.5e9), testing::Lt(6e9)));
    EXPECT_EQ(reading["totals"]["aperf"].is_null(), result["missing"].contains("msr/aperf/"));
    EXPECT_EQ(reading["totals"]["frequency_ghz"].is_null(), result["missing"].contains("msr/aperf/"));
}

}  // namespace
}  // namespace strobo::test
