#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/support/sandbox.h"

namespace strobo::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

/// Each function runs in one piece, so only its two ends are uncertain.
constexpr double kUncertainEnds = 0.05;

void expect_libraries_under_their_callers(const Sandbox& box, const std::string& profile) {
    const auto own = box.report(profile + " --own");
    for (const char* name : {"forward", "backward"}) {
        EXPECT_NEAR(self_seconds(own, name), 0.3, kUncertainEnds) << name;
        EXPECT_EQ(row_named(own, name).at("kind"), "fft");
    }
    EXPECT_NEAR(self_seconds(own, "rebin") + self_seconds(own, "next_random"), 0.3, kUncertainEnds);
    EXPECT_NEAR(self_seconds(box.report(profile + " --by kind"), "fft"), 0.6, kUncertainEnds);
    EXPECT_GT(self_seconds(box.report(profile + " --own --by line"), "uses_libraries.cpp:19"), 0.2);
    EXPECT_THAT(box.output_of("strobo report --own --format folded " + profile),
                AllOf(HasSubstr("main;forward "), Not(HasSubstr("transform")), Not(HasSubstr("std::"))));
    EXPECT_THAT(box.output_of("strobo report " + profile),
                AllOf(ContainsRegex("fft[^\n]* forward"), HasSubstr("--own")));
}

void expect_exported_functions(const Sandbox& box, const std::string& profile) {
    const auto functions = box.report(profile);
    EXPECT_NEAR(self_seconds(functions, "transform"), 0.3, kUncertainEnds);
    EXPECT_NEAR(self_seconds(functions, "transform_by_jump"), 0.3, kUncertainEnds);
    EXPECT_THAT(functions.dump(), AllOf(Not(HasSubstr("never_called")), Not(HasSubstr("libfftw3.so+0x"))));
    EXPECT_THAT(box.report(profile + " --offsets")["rows"][0]["name"].get<std::string>(), HasSubstr("libfftw3.so+0x"));
}

TEST(OwnCode, OfARealProgramInADirectoryAnArchiveAndADiff) {
    const Sandbox box;
    box.output_of(
        fmt::format("set -e; export CPATH={0}; gcc -O2 -s -shared -fPIC {0}/reports/stripped_library.c -o libfftw3.so; "
                    "g++ -O2 -g -fopenmp {0}/reports/uses_libraries.cpp -o app -L. -lfftw3 -Wl,-rpath,$PWD; "
                    "OMP_WAIT_POLICY=passive strobo run -r 250 -o p -- ./app; strobo pack p -o p.strobo",
                    shell_word(source_dir() / "tests/programs")));
    for (const std::string profile : {"p", "p.strobo"}) {
        expect_libraries_under_their_callers(box, profile);
        expect_exported_functions(box, profile);
        EXPECT_GT(self_seconds(box.report(profile + " --source Solver::relax"), "uses_libraries.cpp:34"), 0.2);
    }
    const auto diff = nlohmann::json::parse(box.output_of("strobo diff --own p p.strobo --format json"));
    EXPECT_THAT(diff.at("rows").dump(), AllOf(HasSubstr("forward"), Not(HasSubstr("transform"))));
}

TEST(OwnCode, IncludesTheLibraryOfAnInstalledApplication) {
    const Sandbox box;
    box.output_of(fmt::format(
        "export OMPI_MCA_ess_singleton_isolated=1 OMPI_MCA_oob_tcp_if_include=lo OMPI_MCA_pml=ob1 OMPI_MCA_btl=self; "
        "strobo run -r 250 -o p -- "
        "lmp -in {} -log none -var steps 20",
        shell_word(source_dir() / "tests/programs/launch/liquid.lmp")));
    const auto pair_forces = row_named(box.report("p --own"), "LAMMPS_NS::PairLJCut::compute");
    EXPECT_EQ(pair_forces.at("kind"), "own");
    EXPECT_GT(pair_forces.at("self_seconds"), 0);
}

}  // namespace
}  // namespace strobo::test
