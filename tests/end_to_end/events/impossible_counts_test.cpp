#include <gmock/gmock.h>

#include "tests/support/made_up_process.h"
#include "tests/support/sandbox.h"

namespace strobo::test {
namespace {

using testing::HasSubstr;

TEST(ImpossibleCounts, AreMissingAndNamedWhileTheOtherEventsKeepTheirFigures) {
    constexpr int64_t kSecond = 1000 * kMillisecond;
    constexpr int64_t kRange = int64_t{1} << 48;
    const Sandbox box;
    MadeUpProcess process(box.path() / "p/run-1/00/process.blobs",
                          {.command = {"app"}, .events = {"negative", "huge", "one-bad-reading", "sound", "quiet"}});
    process.add_modules({{1, "/gone/app", "\x12\x34"}});
    records::Thread thread{.last_seen = kSecond, .cpu = kSecond};
    for (const double total : {5000.0 - kRange, 1.0 * kRange, 5000.0, 4e11, 0.0}) {
        thread.events.push_back({total, format::event_counted});
    }
    process.set_thread(0, thread);
    process.add(0, {{format::Frame::of(1, 0x10)}, kSecond / 2, {}, {0, 0, 2000 - kRange, 1000, 0}});
    process.add(0, {{format::Frame::of(1, 0x20)}, kSecond / 2, {}, {0, 0, 3000 + kRange, 1000, 0}});
    process.end({.time = kSecond});

    const nlohmann::json report = box.report("p");
    const nlohmann::json& totals = report.at("totals").at("events");
    const std::string text = box.output_of("strobo report p");
    for (const std::string event : {"negative", "huge", "one-bad-reading"}) {
        EXPECT_EQ(totals.at(event), nullptr) << event;
        EXPECT_THAT(report.at("warnings").dump(), HasSubstr("The count of " + event + " is impossible"));
        EXPECT_THAT(text, HasSubstr("The count of " + event + " is impossible"));
    }
    EXPECT_EQ(totals.at("sound"), 4e11);
    EXPECT_EQ(totals.at("quiet"), 0);
}

}  // namespace
}  // namespace strobo::test
