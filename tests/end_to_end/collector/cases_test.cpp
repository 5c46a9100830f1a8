// Programs that are hard on a sampler behave as they do without it, and their profiles are right.

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <fstream>

#include "tests/support/sandbox.h"

namespace strobo::test {
namespace {

struct Case {
    std::string name;
    int status = 0;
    double seconds = 0.3;
};

void PrintTo(const Case& hard_case, std::ostream* stream) { *stream << hard_case.name; }

enum class Kind { plugin, steady, in_bursts };

/// A case that works in bursts shorter than a period is hit by chance, and on a busy machine by less than chance.
Kind kind_of(const std::string& name) {
    if (name.starts_with("plugin_")) return Kind::plugin;
    for (const char* bursty : {"short_threads", "eintr_bursts", "sigwait_full", "segv_longjmp", "fibers"}) {
        if (name == bursty) return Kind::in_bursts;
    }
    return Kind::steady;
}

std::vector<Case> cases_of(Kind kind) {
    std::vector<Case> cases;
    for (const auto& entry : std::filesystem::directory_iterator(source_dir() / "tests/programs/cases")) {
        Case found{entry.path().stem()};
        if (entry.path().extension() == ".txt" || kind_of(found.name) != kind) continue;
        std::ifstream source(entry.path());
        for (std::string line; std::getline(source, line) && line.starts_with("//");) {
            if (std::sscanf(line.c_str(), "// expect: signal=%d", &found.status) == 1) found.status += 128;
            std::sscanf(line.c_str(), "// expect: exit=%d", &found.status);
            std::sscanf(line.c_str(), "// hot_spot_seconds: %lf", &found.seconds);
        }
        cases.push_back(found);
    }
    return cases;
}

struct Setting {
    int rate;
    bool unprivileged;
    std::string variables;
    std::string options;
};

/// The seconds that the profile gives hot_spot.
double run_case(const Case& hard_case, const Setting& setting) {
    std::vector<std::string> programs{hard_case.name};
    for (const Case& plugin : cases_of(Kind::plugin)) programs.push_back(plugin.name + ".so");
    const Sandbox sandbox;
    const std::string command = fmt::format("{} exec strobo run -r {} {} -o p -- {}", setting.variables, setting.rate,
                                            setting.options, hard_case.name);
    const Outcome outcome = setting.unprivileged ? sandbox.run_unprivileged(command, programs) : sandbox.run(command);
    EXPECT_EQ(outcome.status, hard_case.status) << command << outcome;
    EXPECT_EQ(outcome.out, "ok\n") << command << outcome;
    EXPECT_EQ(outcome.err, "") << command;
    return self_seconds(sandbox.report("p --clock cpu"), "hot_spot");
}

/// Both rates with and without privileges. The last also takes the ways that older systems have to.
const std::vector<Setting>& settings() {
    static const std::vector<Setting> all{{250, false},
                                          {2000, false},
                                          {250, true, "", "--clock wall"},
                                          {2000, true, "STROBO_FALLBACKS=loader,descriptors"}};
    return all;
}

constexpr double kTolerance = 0.25;

class HardCase : public testing::TestWithParam<Case> {};

TEST_P(HardCase, BehavesAsBareAndIsProfiled) {
    for (const Setting& setting : settings()) {
        EXPECT_NEAR(run_case(GetParam(), setting), GetParam().seconds, kTolerance * GetParam().seconds)
            << setting.rate << " Hz " << setting.variables << setting.options;
    }
}

class BurstyCaseAlone : public testing::TestWithParam<Case> {};

// 0.3 s is 75 samples at the kernel's tick. Four runs have 300, which puts the tolerance at 4.3 standard deviations.
TEST_P(BurstyCaseAlone, BehavesAsBareAndIsProfiled) {
    double mean = 0;
    for (const Setting& setting : settings()) mean += run_case(GetParam(), setting) / 4;
    EXPECT_NEAR(mean, GetParam().seconds, kTolerance * GetParam().seconds);
}

std::string name_of_case(const testing::TestParamInfo<Case>& info) { return info.param.name; }

INSTANTIATE_TEST_SUITE_P(Cases, HardCase, testing::ValuesIn(cases_of(Kind::steady)), name_of_case);
INSTANTIATE_TEST_SUITE_P(Cases, BurstyCaseAlone, testing::ValuesIn(cases_of(Kind::in_bursts)), name_of_case);

}  // namespace
}  // namespace strobo::test
