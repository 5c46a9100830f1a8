#include <gmock/gmock.h>

#include "tests/support/kernel_probe.h"
#include "tests/support/sandbox.h"

namespace strobo::test {
namespace {

using nlohmann::json;
using testing::HasSubstr;
using testing::Not;

TEST(NoEvents, TheProfileHasTimeAloneInEveryViewAndFormat) {
    const Sandbox box;
    const Outcome run = box.run("strobo run -e ' None, ' -r 250 -o p -- alternate");
    ASSERT_EQ(run.status, 0) << run;
    const json report = box.report("p");
    EXPECT_EQ(report.at("totals").at("events"), json::object());
    EXPECT_GT(self_seconds(report, "compute"), 0.2);
    EXPECT_THAT(report.at("notes").dump(), Not(HasSubstr("cycles")));
    for (const char* command : {"report p", "report p --by line", "report p --by thread", "report p --format csv",
                                "report p --format markdown", "report p --format html", "diff p p",
                                "pack p -o a.strobo", "report a.strobo"}) {
        EXPECT_THAT(box.output_of(std::string("strobo ") + command), Not(HasSubstr("page-faults"))) << command;
    }
    for (const std::string format : {"pprof", "folded", "speedscope", "callgrind"}) {
        box.output_of("strobo report p -o exported --format " + format);
        EXPECT_THAT(box.output_of("zcat -f exported"), HasSubstr("compute")) << format;
    }
}

TEST(NoEvents, PlainPreloadOpensNoCounter) {
    const Sandbox box;
    const std::string count_mappings =
        " STROBO_OUTPUT=p LD_LIBRARY_PATH=" + shell_word(build_dir() / "lib") +
        " LD_PRELOAD=libstrobo-preload.so awk 'BEGIN { for (i = 0; i < 4e6; i++) sum += i }"
        " /perf_event/ { is_event = 1 } /^Size:/ { n += is_event && $2 * 1024 > PAGE; is_event = 0 } END { print n + 0 "
        "}'"
        " PAGE=$(getconf PAGESIZE) /proc/self/smaps";
    // A counter has a ring for its overflows, and a clock has one page.
    const Outcome run = box.run("STROBO_EVENTS=NONE" + count_mappings);
    EXPECT_EQ(run.out + run.err, "0\n");
    EXPECT_EQ(box.report("p").at("totals").at("events"), json::object());
    EXPECT_EQ(box.output_of(count_mappings) != "0\n", perf_event_is_allowed());
}

TEST(NoEvents, StatGivesTimesAndUsage) {
    const Sandbox box;
    const json counted = json::parse(box.output_of("strobo stat -e none --format json -o - -- true"));
    EXPECT_EQ(counted.at("by"), "program");
    EXPECT_GT(counted.at("totals").at("seconds"), 0);
    EXPECT_THAT(box.run("strobo stat -e none -- true").err, HasSubstr("peak resident bytes"));
    EXPECT_THAT(box.run("strobo stat -e none --system -- true").err, HasSubstr("leaves nothing to count"));
}

TEST(NoEvents, NoneBesideAnEventIsRefusedBeforeTheProgramStarts) {
    const Sandbox box;
    for (const std::string command :
         {"run -e none,faults", "run -e none:u,faults", "run -e faults -e NONE", "stat -e 'faults none'"}) {
        const Outcome refused = box.run("strobo " + command + " -- echo started");
        EXPECT_EQ(refused.status, 2) << command;
        EXPECT_EQ(refused.out, "");
        EXPECT_THAT(refused.err, HasSubstr("'none' turns all events off, so it can't stand beside 'faults'"));
    }
}

}  // namespace
}  // namespace strobo::test
