#include <csignal>

#include "tests/end_to_end/launch/support.h"

namespace strobo::test {
namespace {

TEST(Run, BecomesTheProgramWithItsPidArgumentsInputAndStatus) {
    const Sandbox box;
    const Outcome outcome = box.run(R"(echo $$ > pid; exec strobo run -o p sh -c \
        'test $$ = $(cat pid) && cat && printf "<%s>" "$@"; exit 7' sh -r '' '[a,b]' -- --help <<< input)");
    EXPECT_EQ(outcome.status, 7);
    EXPECT_EQ(outcome.out, "input\n<-r><><[a,b]><--><--help>");
    EXPECT_EQ(outcome.err, "");
    EXPECT_THAT(box.output_of("strobo run --help"), testing::AllOf(HasSubstr("--ranks"), HasSubstr("--no-stacks")));
}

TEST(Run, OptionsOverrideVariablesAndOursOverrideCbtfs) {
    const Sandbox box;
    box.output_of(R"(export CBTF_HWCSAMP_RATE=50 CBTF_HWCSAMP_EVENTS=minor-faults
        strobo run -o cbtf burn 0.05
        export STROBO_RATE=' 200 Hz' STROBO_EVENTS=major-faults STROBO_OUTPUT=variables
        strobo run burn 0.05
        strobo run -r 150 -e page-faults -e context-switches --clock WALL --no-stacks -o options burn 0.05)");
    const Json cbtf = box.report("cbtf");
    EXPECT_EQ(cbtf["run"]["rate"], 50);
    EXPECT_TRUE(cbtf["totals"]["events"].contains("minor-faults"));
    const Json variables = box.report("variables");
    EXPECT_EQ(variables["run"]["rate"], 200);
    EXPECT_TRUE(variables["totals"]["events"].contains("major-faults"));
    const Json options = box.report("options");
    EXPECT_EQ(options["run"]["rate"], 150);
    EXPECT_EQ(options["clock"], "wall");
    EXPECT_EQ(options["totals"]["events"].size(), 2);
    EXPECT_EQ(options["totals"]["complete_stack_share"], nullptr);
}

TEST(Run, KeepsTheUsersPreloadAndTunables) {
    const Sandbox box;
    const std::string seen = box.output_of(
        "LD_PRELOAD='libm.so.6 libdl.so.2' GLIBC_TUNABLES=glibc.malloc.check=0:glibc.rtld.optional_static_tls=0x1000 "
        "ASAN_OPTIONS=detect_leaks=0 strobo run -o outer strobo run -o inner env");
    EXPECT_THAT(seen, HasSubstr("LD_PRELOAD=libm.so.6:libdl.so.2:/"));
    EXPECT_EQ(count_of(seen, "libstrobo-preload.so"), 1);
    EXPECT_THAT(seen, HasSubstr("GLIBC_TUNABLES=glibc.malloc.check=0:glibc.rtld.optional_static_tls=0x1000"));
    EXPECT_THAT(seen, HasSubstr("ASAN_OPTIONS=detect_leaks=0:"));
}

TEST(Run, TellsEachRunItsOwnDefaultDirectoryOnce) {
    const Sandbox box;
    for (const std::string& prefix : {std::string("strobo run"), std::string("strobo run"), plain_preload()}) {
        const Outcome outcome = box.run(prefix + " sh -c 'burn 0.02; cd /; burn 0.02; true'");
        ASSERT_THAT(outcome.err, testing::MatchesRegex("strobo: writing the profile to strobo-sh-[-0-9]+\n"));
        const std::string line = outcome.err.substr(0, outcome.err.size() - 1);
        const Json report = box.report(line.substr(line.rfind(' ')));
        EXPECT_EQ(report["run"]["other_runs"].size(), 0);
        EXPECT_GE(report["totals"]["processes"], 3);
    }
}

TEST(Run, ASecondRunLeavesTheFirstAsItWas) {
    const Sandbox box;
    box.output_of("strobo run -o p burn 0.05 1 || true; cp -r p/run-* first; strobo run -o p burn 0.01");
    const Json newest = box.report("p");
    EXPECT_EQ(newest["run"]["command"].back(), "0.01");
    EXPECT_EQ(newest["totals"]["processes"], 1);
    ASSERT_EQ(newest["run"]["other_runs"].size(), 1);
    EXPECT_EQ(box.run("diff -r first p/" + newest["run"]["other_runs"][0].get<std::string>()).status, 0);
}

TEST(Run, ReportFollowsTheProgramsOutputAndKeepsItsEnding) {
    const Sandbox box;
    const Outcome exited = box.run("strobo run -o p --report burn 0.1 5");
    EXPECT_EQ(exited.status, 5);
    EXPECT_THAT(exited.out, testing::AllOf(testing::StartsWith("ok\n"), HasSubstr("hot_spot")));

    const Outcome ended = box.run(R"(strobo run -o p --report sh -c 'burn 0.1; touch ready; exec sleep 60' &
        until [ -e ready ]; do sleep 0.02; done; kill -TERM $!; wait $!)",
                                  30);
    EXPECT_EQ(ended.status, 128 + SIGTERM);
    EXPECT_THAT(ended.out, HasSubstr("hot_spot"));
}

TEST(Run, WorksUnprivilegedFromAnyPath) {
    const Sandbox box;
    const Outcome outcome = box.run_unprivileged(R"(set -e; export TMPDIR=$PWD
        for prefix in 'my tools' 'a:b' '$ORIGIN'; do
            mkdir "$prefix"; cp -r .copy/bin .copy/lib "$prefix"; ln -sf "$prefix/bin/strobo" linked
            ./linked run -r 250 -o "$prefix/my profile" -- env "./$prefix/bin/burn" 0.2 > /dev/null
            ./linked report "$prefix/my profile" --format json > "$prefix.json"
        done)",
                                                 {"burn"});
    ASSERT_EQ(outcome.status, 0) << outcome;
    EXPECT_EQ(outcome.err, "");
    for (const std::string prefix : {"my tools", "a:b", "$ORIGIN"}) {
        const Json report = Json::parse(box.read(prefix + ".json"));
        EXPECT_THAT(self_seconds(report, "hot_spot"), about_seconds(0.2)) << prefix;
        EXPECT_GT(report["totals"]["complete_stack_share"], 0.9) << prefix;
    }
}

TEST(Run, DebugLogsEachProcessOnStderrAlone) {
    const Sandbox box;
    const Outcome outcome = box.run("STROBO_DEBUG=1 strobo run -o p sh -c 'echo $$ > pid; exec burn 0.02'");
    EXPECT_EQ(outcome.out, "ok\n");
    EXPECT_THAT(outcome.err, HasSubstr(std::to_string(std::stoi(box.read("pid")))));
    EXPECT_THAT(outcome.err, HasSubstr("thread"));
}

struct BadInput {
    const char* words;
    const char* message;
    int status = 2;
};

TEST(BadInput, IsNamedAndNothingIsStartedOrWritten) {
    const Sandbox box;
    box.write("empty.c", "int main(void) { return 0; }");
    box.output_of(R"(set -e; cc -static empty.c -o static; cc -static-pie empty.c -o static-pie; mkdir -m 555 locked
        cc empty.c -Wl,--dynamic-linker=/no/ld.so -o no-loader; head -c 100 /bin/echo > cut
        cp /bin/echo setuid; chmod u+s setuid; cp /bin/echo setgid; chmod g+s setgid; cp /bin/echo here
        echo '#!./static' > by-static; echo '#! /no/shell -e' > by-missing; echo '#!/usr/bin/env no-such' > by-env
        printf '#!/bin/sh\r\necho\r\n' > by-windows; chmod +x by-* cut)");
    const BadInput cases[] = {
        {"-r 0 echo", "bad rate '0'"},
        {"-r fast echo", "bad rate 'fast'"},
        {"-r -5 echo", "bad rate '-5'"},
        {"-r 10001 echo", "from 1 to 10000"},
        {"-r 4294967396 echo", "from 1 to 10000"},
        {"--clock sundial echo", "cpu or wall"},
        {"--ranks 3-1 echo", "bad rank list '3-1'"},
        {"-e page-fautls echo", "unknown event 'page-fautls'"},
        {"-o locked/p echo", "'locked/p': Permission denied"},
        {"-o locked echo", "'locked': Permission denied"},
        {"-o empty.c echo", "'empty.c': Not a directory"},
        {"-o -- echo", "--output needs a value"},
        {"--rate", "--rate needs a value"},
        {"--fast echo", "unknown option '--fast'"},
        {"--", "no program"},
        {"no-such", "'no-such' was not found on PATH", 127},
        {"here", "Did you mean './here'?", 127},
        {"./empty.c", "is not executable", 126},
        {"./locked", "is a directory", 126},
        {"./cut", "is not a whole program", 126},
        {"./no-loader", "the loader '/no/ld.so' of './no-loader' was not found", 127},
        {"./static", "'./static' is statically linked"},
        {"./static-pie", "is statically linked"},
        {"./setuid", "'./setuid' is setuid"},
        {"./setgid", "is setgid"},
        {"./by-static", "the interpreter './static' of './by-static' is statically linked"},
        {"./by-missing", "the interpreter '/no/shell' of './by-missing' was not found", 127},
        {"./by-env", "the interpreter 'no-such' of './by-env' was not found", 127},
        {"./by-windows", "Windows line endings", 126},
    };
    for (const BadInput& bad : cases) {
        const Outcome outcome = box.run_unprivileged(std::string("strobo run ") + bad.words);
        EXPECT_EQ(outcome.status, bad.status) << bad.words;
        EXPECT_EQ(outcome.out, "") << bad.words;
        EXPECT_THAT(outcome.err, testing::AllOf(testing::StartsWith("strobo: "), HasSubstr(bad.message)));
        EXPECT_EQ(count_of(outcome.err, "\n"), 1) << outcome;
    }
    EXPECT_EQ(box.output_of("find . -maxdepth 1 -name 'strobo-*'"), "");
}

TEST(BadInput, UnderPlainPreloadIsOneLineAndTheProgramRunsAsUsual) {
    const Sandbox box;
    const BadInput cases[] = {{"STROBO_RATE=0", "bad rate '0'"},
                              {"STROBO_RATE=fast", "bad rate 'fast'"},
                              {"STROBO_EVENTS=page-fautls", "unknown event 'page-fautls'"},
                              {"STROBO_OUTPUT=/dev/null/p", "'/dev/null/p': Not a directory"}};
    for (const BadInput& bad : cases) {
        const Outcome outcome = box.run(fmt::format("{} {} sh -c 'burn; burn 0 4'", plain_preload(), bad.words));
        EXPECT_EQ(outcome.status, 4) << bad.words;
        EXPECT_EQ(outcome.out, "ok\nok\n") << bad.words;
        EXPECT_THAT(outcome.err, testing::AllOf(testing::StartsWith("strobo: "), HasSubstr(bad.message)));
        EXPECT_EQ(count_of(outcome.err, "\n"), 1) << outcome;
    }
}

}  // namespace
}  // namespace strobo::test
