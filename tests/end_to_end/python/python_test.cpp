// Python's frames with the rest of strobo, on Debian's Python.

#include <regex>

#include "runtime/safe/settings/python_script.h"
#include "tests/end_to_end/python/scripts.h"

namespace strobo::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

class Python : public testing::Test {
protected:
    Outcome profile(const std::string& source, const std::string& options = "") {
        box.write("job.py", source);
        return box.run(fmt::format("strobo run -r 500 {} -o p -- {} job.py", options, kDebianPython));
    }
    /// Null if there is none.
    nlohmann::json finding_about(const std::string& words) {
        const auto report = box.report("p");
        for (const auto& finding : report["findings"]) {
            if (finding["cause"] == "interpreter" &&
                finding["text"].get<std::string>().find(words) != std::string::npos)
                return finding;
        }
        return {};
    }

    Sandbox box;
};

TEST_F(Python, ALibraryThatIsLoadedLateAndLocallyIsRead) {
    box.write("job.py", kSpin + "spin(0.2)\n");
    box.output_of("strobo run -o p -- embeds libpython3.11.so.1.0 job.py");
    EXPECT_GT(share_matching(stacks_of(box), ";spin", ";main;<module>;spin"), 0.8);
}

TEST_F(Python, AHotLoopIsAFindingAndOneLongBuiltInIsNot) {
    profile(kSpin + "spin(0.4)\n");
    auto finding = finding_about("bytecode");
    EXPECT_EQ(finding["function"], "spin");
    EXPECT_THAT(finding["text"].dump(), HasSubstr("spin (job.py:5)"));
    profile("def power():\n    return 7 ** 1_500_000\npower()\n");
    EXPECT_GT(self_seconds(box.report("p"), "power"), 0.1);
    EXPECT_EQ(finding_about("bytecode"), nullptr);
}

TEST_F(Python, WorkersOfAPoolAreComparedAndItsEndIsNoHang) {
    const auto report_for = [&](const std::string& tasks) {
        profile(kSpin + "def task(times):\n    spin(times[0])\n    time.sleep(times[1])\n" +
                "import multiprocessing\nwith multiprocessing.Pool(2) as pool: pool.map(task, " + tasks + ")\n");
        return box.output_of("COLUMNS=200 strobo report p; rm -r p");
    };
    const std::string uneven = report_for("[(1.5, 0), (0.15, 0)]");
    EXPECT_THAT(uneven, ContainsRegex("imbalance, .*: the processes wait for pid [0-9]+, .* in spin"));
    EXPECT_THAT(uneven, Not(HasSubstr("Where")));
    EXPECT_THAT(report_for("[(1, 0), (0.1, 0.9)]"), Not(HasSubstr("imbalance,")));
    EXPECT_THAT(report_for("[(0, 0.5)]"), Not(HasSubstr("io, could save")));
}

TEST_F(Python, WorkersThatGrewUntilTheirPoolEndedThemAreNoMemoryFinding) {
    profile(kSpin +
            "import multiprocessing\ndef fills_cache():\n    cache = []\n"
            "    while True: cache.append(b'x' * 2_000_000); spin(0.01)\n"
            "with multiprocessing.Pool(1) as pool: pool.apply_async(fills_cache); time.sleep(1)\n");
    EXPECT_THAT(box.output_of("strobo report p"), Not(HasSubstr("memory:")));
}

TEST_F(Python, ArenasThatOthersHaveFilledAreWithinTheIntervals) {
    profile(
        "def thinned():\n    return [float(i) for i in range(1_000_000)][::2000]\n"
        "def refills():\n    return [float(i) for i in range(1_000_000)], bytearray(50_000_000)\n"
        "kept = thinned(), refills()\n",
        "--memory");
    const auto report = box.report("p --by allocation");
    double low = 0;
    for (const auto& row : report["rows"]) {
        if (row["name"].get<std::string>().starts_with("thinned")) low += row["peak_interval"][0].get<double>();
    }
    EXPECT_LT(low, 1e6);
    EXPECT_THAT(box.output_of("strobo report p --by allocation"), HasSubstr("PYTHONMALLOC=malloc"));
    const auto top = box.report("p -e held --own --by line")["rows"];
    const auto thinned = std::find_if(top.begin(), top.end(), [](const auto& row) { return row["line"] == 2; });
    ASSERT_NE(thinned, top.end());
    EXPECT_GT((*thinned)["events"]["held_bytes"], 1e7);
    EXPECT_LT((*thinned)["event_intervals"]["held_bytes"][0], 1e6);
}

TEST_F(Python, ADiffHasNoVerdictOnArenas) {
    box.write("job.py",
              "import sys\ndef thinned():\n    return [float(i) for i in range(1_000_000)][::int(sys.argv[1])]\n"
              "def refills():\n    return [float(i) for i in range(1_000_000)]\nkept = thinned(), refills()\n");
    box.output_of(fmt::format("for n in 1 2000; do strobo run --memory -o p$n -- {} job.py $n; done", kDebianPython));
    EXPECT_THAT(box.output_of("COLUMNS=200 strobo diff p1 p2000 -e held --own"),
                ContainsRegex("unclear [^\n]* refills"));
}

TEST_F(Python, AHungPoolShowsItsWorkersBeforeItsOwnThreads) {
    profile(
        "import multiprocessing, signal, time\n"
        "def first(_): time.sleep(3)\ndef second(_): time.sleep(3)\n"
        "pool = multiprocessing.Pool(3)\npool.apply_async(first, [0]); pool.apply_async(second, [0])\n"
        "time.sleep(1)\nimport os; os.system('COLUMNS=200 strobo report p >running')\n");
    EXPECT_THAT(box.read("running"), testing::AllOf(HasSubstr("from first"), HasSubstr("from second")));
}

TEST_F(Python, AForkedChildKnowsTheNamesOfWhatItInherits) {
    profile(
        "import os\ndef loads():\n    return bytearray(100 << 20)\ndef adds():\n    return bytearray(30 << 20)\n"
        "data = loads()\nif os.fork() == 0:\n    if os.fork() == 0: more = adds()\n    else: os.wait()\n"
        "    os._exit(0)\nos.wait()\n",
        "--memory");
    const auto report = box.report("p --by allocation");
    EXPECT_NEAR(row_named(report, "loads")["peak_bytes"], 100 << 20, 1 << 20);
    EXPECT_NEAR(row_named(report, "adds")["peak_bytes"], 30 << 20, 1 << 20);
}

TEST_F(Python, FaultsThatAreSharedByTimeAreWithinTheIntervalsAndTheMargins) {
    const Outcome outcome = profile(
        "import resource\ndef faults(): return resource.getrusage(0).ru_minflt\n"
        "def calm(): return sum(range(40_000_000))\n"
        "def touches(): return [[i] for i in range(1_000_000)]\n"
        "before = faults(); calm(); print(faults() - before); kept = touches()\n");
    const double truth = std::stod(outcome.out);
    const auto row = row_named(box.report("p -e page-faults"), "calm");
    EXPECT_LE(row["event_intervals"]["page-faults"][0], truth);
    std::smatch cells;
    const std::string text = box.output_of("strobo report p -e page-faults -n 0");
    ASSERT_TRUE(std::regex_search(text, cells, std::regex(R"(([\d.]+)% +±([\d.]+) .* calm )"))) << text;
    EXPECT_LT(std::stod(cells[1]) - std::stod(cells[2]), 1.5) << text;
}

TEST_F(Python, WaitingForTheGilIsShownAsSuchAndWaitingForALockIsNot) {
    profile(kSpin +
            "import threading\n"
            "threads = [threading.Thread(target=spin, args=(0.3,)) for _ in range(3)]\n"
            "for thread in threads: thread.start()\n"
            "for thread in threads: thread.join()\n");
    // While one runs, the two others wait.
    EXPECT_GT(row_named(box.report("p --by activity"), "gil-wait")["self_seconds"], 0.5);
    const auto stacks = stacks_of(box, "--clock wall");
    EXPECT_GT(share_matching(stacks, "[GIL wait]", "spin;\\[GIL wait]"), 0.5);
    EXPECT_GT(share_matching(stacks, "Thread.join", "sem_wait"), 0.5);
    EXPECT_EQ(finding_about("GIL")["function"], "spin");
}

TEST_F(Python, ASlowImportIsNamedWithItsLine) {
    box.output_of("mkdir -p site-packages/large");
    box.write("site-packages/large/__init__.py", kSpin + "spin(1.2)\n");
    profile("import sys\nsys.path.append(sys.path[0] + '/site-packages')\nimport large\n");
    EXPECT_THAT(finding_about("imports")["text"].dump(), HasSubstr("above all of large, from <module> (job.py:3)"));
    EXPECT_EQ(finding_about("bytecode"), nullptr);
}

TEST_F(Python, AKilledJobKeepsItsNamesAndSaysWhereItWaited) {
    profile(kSpin +
            "import signal, threading\n"
            "def await_partner():\n"
            "    threading.Event().wait()\n"
            "spin(0.2)\nsignal.alarm(2)\nawait_partner()\n");
    EXPECT_THAT(box.output_of("COLUMNS=200 strobo report p"),
                ContainsRegex("has waited in sem_wait, from await_partner"));
    EXPECT_NEAR(row_named(box.report("p"), "spin")["total_seconds"], 0.2, 0.1);
}

TEST_F(Python, CodeMadeAtRunTimeKeepsItsCallersAndItsPublishedName) {
    profile(
        fmt::format("import ctypes, time\nmaker = ctypes.CDLL({})\n"
                    "def solve():\n"
                    "    while time.thread_time() < 0.4: maker.run_kernel(10_000_000)\n"
                    "solve()\n",
                    nlohmann::json((build_dir() / "tests/bin/kernel_maker.so").string()).dump()));
    EXPECT_GT(share_matching(stacks_of(box), "solve", "<module>;solve;.*__main__::kernel$"), 0.7);
    EXPECT_EQ(box.report("p --own")["rows"][0]["name"], "__main__::kernel");
}

TEST_F(Python, ThePerfTrampolinesCutNoStack) {
    const auto python = build_dir() / "python/3.14/bin/python";
    if (!std::filesystem::exists(python)) GTEST_SKIP() << "needs micromamba";
    box.write("job.py", kSpin + "def outer():\n    spin(0.3)\nouter()\nimport os\nprint(os.getpid())\n");
    const std::string pid = box.output_of(fmt::format("strobo run -o p -- {} -X perf job.py", shell_word(python)));
    std::filesystem::remove(fmt::format("/tmp/perf-{}.map", std::stoi(pid)));
    EXPECT_GT(share_matching(stacks_of(box), ";spin", "^_start;.*<module>;outer;spin"), 0.8);
}

TEST_F(Python, AnArchiveAndTheDiffHaveItsFunctions) {
    profile(kSpin + "spin(0.2)\n");
    box.output_of("strobo pack p -o before.strobo && rm -r p");
    profile("# A line more.\n" + kSpin + "spin(0.6)\n");
    EXPECT_THAT(box.output_of("strobo report before.strobo --source spin"), HasSubstr("range(5000)"));
    EXPECT_EQ(
        nlohmann::json::parse(box.output_of("strobo diff before.strobo p --own --format json"))["rows"][0]["name"],
        "spin");
}

TEST_F(Python, FilesOfOneNameAreToldApartAndAnInstalledCommandIsNoOwnCode) {
    box.output_of("mkdir a b bin");
    for (const char* file : {"a/util.py", "b/util.py"}) box.write(file, kSpin);
    box.write("bin/tool", "import a.util, b.util\na.util.spin(0.1)\nb.util.spin(0.1)\n");
    box.output_of("PYTHONPATH=$PWD strobo run -o p -- " + kDebianPython + " bin/tool");
    const auto modules = box.report("p --by module");
    EXPECT_GT(row_named(modules, "a/util.py")["total_seconds"], 0.05);
    EXPECT_GT(row_named(modules, "b/util.py")["total_seconds"], 0.05);
    EXPECT_THAT(box.output_of("strobo report p --own --format folded | grep spin"), Not(HasSubstr("<module>")));
}

TEST_F(Python, TextThatHasChangedSinceTheRunIsNotShown) {
    profile(kSpin + "spin(0.1)\n");
    box.write("job.py", "edited\nedited\nedited\nedited\nedited\n");
    EXPECT_THAT(box.run("strobo report p --source spin").out, Not(HasSubstr("edited")));
}

TEST_F(Python, OneThatCannotBeReadGetsNativeStacksAndANote) {
    box.output_of("cp $(which baseline) python2.7 && strobo run -o p -- ./python2.7");
    EXPECT_THAT(box.report("p")["notes"].dump(), HasSubstr("python2.7 has only native stacks"));
}

TEST_F(Python, TheProgramIsNamedByItsScriptOrModule) {
    box.write("job.py", "");
    EXPECT_THAT(box.output_of("strobo run -- " + kDebianPython + " -u job.py && ls"), HasSubstr("strobo-job.py-"));
    EXPECT_EQ(box.report("strobo-job.py-* --by process")["rows"][0]["name"], "job.py");
    using Words = std::vector<std::string>;
    for (const auto& [command, name] : std::vector<std::pair<Words, std::string>>{
             {{"/bin/python3.13t", "-X", "perf", "-Wignore", "src/job.py", "-m", "x"}, "job.py"},
             {{"python", "-um", "solver.main", "input"}, "solver.main"},
             {{"python3", "-m", "mpi4py", "job.py"}, "job.py"},
             {{"python3", "-c", "pass", "word"}, "python3"},
             {{"python3", "-m"}, "python3"},
             {{"pythonic", "input"}, "pythonic"}}) {
        EXPECT_EQ(settings::program_name(std::span(command)), name);
    }
}

}  // namespace
}  // namespace strobo::test
