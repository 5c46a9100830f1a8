// Other tests run at the same time, so these rest on CPU time or on sleep, and never on how many CPUs are free.

#include "tests/end_to_end/launch/local_jobs.h"

namespace strobo::test {
namespace {

class ScalingRuns : public LocalJobs {
protected:
    void build(const std::string& compiler) const {
        launch(fmt::format("{} {} {} -o amdahl", compiler, compile_options(),
                           shell_word(source_dir() / "tests/programs/reports/amdahl.c")));
    }

    /// Into t1, t2 and so on.
    void run_threads(const std::string& mode, const std::string& sizes, const std::string& options = "") const {
        build("gcc -fopenmp");
        launch(fmt::format(
            "for n in {}; do OMP_WAIT_POLICY=passive strobo run -r 250 {} -o t$n -- ./amdahl {} $n || exit; done",
            sizes, options, mode));
    }

    [[nodiscard]] Json json_of(const std::string& command) const {
        return Json::parse(box.output_of("strobo " + command + " --format json"));
    }

    static Json each(const Json& list, const std::string& key) {
        Json values = Json::array();
        for (const Json& item : list) values.push_back(item.at(key));
        return values;
    }

    static void expect_amdahl(const Json& study) {
        const Json serial = row_named(study, "serial_part");
        const Json parallel = row_named(study, "parallel_part");
        const double workers = study["sizes"].back()["workers"];
        EXPECT_THAT(serial["seconds"].back().get<double>(), about_seconds(0.5));
        EXPECT_THAT(parallel["seconds"].back().get<double>(), about_seconds(0.8 / workers));
        EXPECT_NEAR(serial["efficiency"].back().get<double>(), 1 / workers, 0.3 / workers);
        EXPECT_NEAR(parallel["efficiency"].back().get<double>(), 1, 0.25);
        EXPECT_EQ(serial["limit"], "serial") << study.dump(1);
        EXPECT_EQ(parallel["limit"], nullptr);
    }
};

TEST_F(ScalingRuns, FindTheSerialPartOfAnOpenMpProgramInDirectoriesAndArchivesInAnyOrder) {
    run_threads("openmp", "1 2 4");
    launch("strobo pack t2 -o t2.strobo");
    const Json study = json_of("scaling t4 t1 t2.strobo");
    EXPECT_EQ(each(study["sizes"], "threads"), Json({1, 2, 4}));
    expect_amdahl(study);
    EXPECT_EQ(study["limits"][0]["name"], "serial_part");
    EXPECT_EQ(each(json_of("scaling t1 t2 t4")["rows"], "limit"), each(study["rows"], "limit"));

    EXPECT_THAT(box.output_of("strobo scaling t1 t2 t4"), HasSubstr("serial_part runs on one thread alone"));
    EXPECT_THAT(box.output_of("strobo scaling t1 t4 --format markdown"), HasSubstr("| serial | `serial_part` |"));
    EXPECT_THAT(box.output_of("strobo scaling t1 t4 --format csv"),
                testing::StartsWith("name,module,seconds.1,seconds.4,speedup.1,speedup.4,efficiency.1,efficiency.4,"));
    EXPECT_EQ(count_of(box.output_of("strobo scaling t1 t4 --format html"), "<svg"), 3);
    EXPECT_THAT(row_named(json_of("scaling t1 t4 --by kind"), "own")["seconds"][1].get<double>(), about_seconds(0.7));
    EXPECT_THAT(row_named(json_of("diff t1 t4 --by MODULE"), "amdahl")["after_seconds"].get<double>(),
                about_seconds(1.3));
}

TEST_F(ScalingRuns, FindWhatRankZeroRunsAlone) {
    build("mpicc.openmpi -DWITH_MPI");
    launch("for n in 1 2; do mpirun.openmpi -n $n strobo run -r 250 -o r$n -- ./amdahl || exit; done");
    const Json study = json_of("scaling r2 r1");
    EXPECT_EQ(each(study["sizes"], "ranks"), Json({1, 2}));
    EXPECT_EQ(each(study["sizes"], "threads"), Json({1, 1}));
    expect_amdahl(study);
    EXPECT_NEAR(row_named(json_of("diff r1 r2"), "serial_part")["efficiency"].get<double>(), 0.5, 0.15);
}

TEST_F(ScalingRuns, CountNewThreadsOfEachRoundOnceAndAMainThreadOnlyIfItTakesAShare) {
    for (const char* mode : {"pool", "joining"}) {
        SCOPED_TRACE(mode);
        run_threads(mode, "1 2");
        const Json study = json_of("scaling t1 t2");
        EXPECT_EQ(each(study["sizes"], "threads"), Json({1, 2}));
        expect_amdahl(study);
    }
}

TEST_F(ScalingRuns, CountTheProcessesOfAScriptThatRunSideBySide) {
    launch(
        "for n in 1 2; do printf '0.2\\n%.0s' 1 2 3 4 | strobo run -o x$n -- xargs -P $n -I {} two_phases {} 0 || "
        "exit; done");
    EXPECT_EQ(each(json_of("scaling x1 x2")["sizes"], "workers"), Json({1, 2}));
}

TEST_F(ScalingRuns, CountTheStagesOfAPipelineAsOne) {
    launch("strobo run -o p -- bash -c 'head -c 200M /dev/zero | base64 | gzip -1 | wc -c'");
    EXPECT_EQ(json_of("diff p p")["after"]["threads"], 1);
}

TEST_F(ScalingRuns, GoByElapsedTimeWhereTheThreadsSecondsGrow) {
    run_threads("sleeping", "1 4", "--clock wall");
    const Json study = json_of("scaling t1 t4");
    EXPECT_EQ(row_named(study, "usleep")["limit"], "serial") << study.dump(1);
    EXPECT_EQ(study["totals"]["seconds"][1], box.report("t4")["run"]["seconds"]);
    EXPECT_NEAR(row_named(study, "poll")["efficiency"][1].get<double>(), 1, 0.25);

    const Json totals = json_of("diff t1 t4")["totals"];
    EXPECT_GT(totals["after_seconds"], totals["before_seconds"]);
    EXPECT_EQ(totals["verdict"], "faster");
    EXPECT_THAT(box.output_of("strobo diff t1 t4"),
                testing::AllOf(HasSubstr("elapsed time"), Not(HasSubstr("wall time"))));
}

TEST_F(ScalingRuns, OfOneSizeOrOfDifferentProgramsAreRefused) {
    run_threads("openmp", "2");
    launch("for name in a b; do strobo run -r 250 -o $name -- two_phases 0.2 0 || exit; done");
    const std::string stored = shell_word(source_dir() / "tests/fixtures/format-1/job.strobo");
    for (const auto& [arguments, cause] : std::map<std::string, std::string>{{"a", "two or more runs"},
                                                                             {"a b", "the same size, 1 thread"},
                                                                             {"a t2", "different programs"},
                                                                             {stored + " t2", "different programs"},
                                                                             {"t2 a ./a", "the same run"},
                                                                             {"a nowhere", "nowhere"},
                                                                             {"a t2 -e page-faults", "no --event"}}) {
        const Outcome outcome = box.run("strobo scaling " + arguments);
        EXPECT_EQ(outcome.status, 2) << arguments;
        EXPECT_THAT(outcome.err, HasSubstr(cause));
    }
    EXPECT_THAT(box.output_of("strobo diff a t2"), HasSubstr("seem to be different programs"));
}

}  // namespace
}  // namespace strobo::test
