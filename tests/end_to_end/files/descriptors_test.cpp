#include <fmt/core.h>

#include "tests/end_to_end/files/file_rows.h"

namespace strobo::test {
namespace {

using testing::HasSubstr;
using FileCalls = FileRows;

TEST_F(FileCalls, EveryFormOfReadWriteAndSyncIsCountedExactly) {
    profile("descriptor_io every-call");
    EXPECT_EQ(figures("out"), Json({15, 130, 9, 90}));
    EXPECT_EQ(row("out")["syncs"], 3);
    EXPECT_EQ(row("out")["is_lower_bound"], false);
    EXPECT_EQ(figures("copy"), Json({0, 0, 2, 15}));
    EXPECT_EQ(figures("async"), Json({0, 0, 1, 33}));
    EXPECT_EQ(figures("[unattributed]"), Json({0, 0, 0, 0}));
}

TEST_F(FileCalls, ANumberThatIsUsedAgainHasItsNewFile) {
    profile("descriptor_io reused");
    for (const char* name :
         {"first", "after-close", "after-fclose", "after-syscall", "after-closefrom", "after-closedir",
          "after-raw-close", "after-a-while", "after-dup2", "after-dup3", "after-freopen", "removed"})
        EXPECT_EQ(figures(name), Json({0, 0, 1, 1})) << name;
    EXPECT_EQ(figures("duplicated"), Json({0, 0, 3, 7}));
}

TEST_F(FileCalls, AFileThatIsSwappedUnseenOrRenamedKeepsItsFigures) {
    profile("descriptor_io swapped");
    EXPECT_EQ(figures("first"), Json({0, 0, 10001, 10001}));
    EXPECT_EQ(figures("between"), Json({0, 0, 10000, 10000}));
    profile("descriptor_io renamed");
    EXPECT_EQ(figures("draft"), Json({0, 0, 10000, 10000}));
    EXPECT_EQ(figures("renamed"), Json({0, 0, 10001, 10001}));
}

TEST_F(FileCalls, ASwapBetweenTwoChecksLeavesNoWrongFigure) {
    int missing = 0;
    for (const std::string end : {"use", "close", "open", "exit"}) {
        profile("descriptor_io swapped " + end + " && strobo pack p -o " + end + ".strobo");
        for (const std::string& source : {std::string("p"), end + ".strobo", std::string("p --function main")}) {
            report = sandbox.report(source + " --by file");
            // The swaps can happen to fall where each call is checked.
            const bool is_missing = row("first")["writes"].is_null();
            missing += is_missing ? 1 : 0;
            EXPECT_TRUE(is_missing || row("between")["writes"] == 1) << source;
            for (const Json& file : report["rows"]) {
                if (!is_missing || file["name"] == "[unattributed]") continue;
                EXPECT_TRUE(file["writes"].is_null() && file["syncs"].is_null() && file["self_seconds"].is_null())
                    << source << file;
            }
        }
    }
    EXPECT_GT(missing, 0);
}

TEST_F(FileCalls, ASwapThereAndBackLeavesNoWrongFigure) {
    for (const char* scenario : {"swapped-and-back 3000 1", "swapped-beside-burst"}) {
        profile(std::string("descriptor_io ") + scenario);
        EXPECT_EQ(figures("between"), Json({0, 0, 1, 1})) << scenario;
    }
    profile("descriptor_io swapped-and-back 50000 256");
    const Json writes = row("first")["writes"];
    EXPECT_TRUE(writes.is_null() || writes == 50001) << writes;
}

TEST_F(FileCalls, DescriptorsAreFollowedThroughForkAndExec) {
    profile("descriptor_io children");
    EXPECT_EQ(figures("shared"), Json({0, 0, 4, 23}));
    EXPECT_EQ(figures("of-child"), Json({0, 0, 1, 8}));
}

TEST_F(FileCalls, TheRestIsWhatPassedNoWrapperAndNothingOfTheCollectors) {
    profile("descriptor_io rest");
    EXPECT_EQ(figures("seen"), Json({0, 0, 1, 5000}));
    EXPECT_EQ(figures("[pipes]"), Json({1, 300, 1, 300}));
    EXPECT_EQ(figures("[sockets]"), Json({0, 0, 1, 20}));
    EXPECT_EQ(figures("[unattributed]"), Json({0, 0, 100, 100'000}));
    EXPECT_EQ(row("seen")["is_lower_bound"], true);
}

TEST_F(FileCalls, AChildThatWasWaitedForIsNotCountedTwice) {
    profile("descriptor_io rest with-child");
    EXPECT_EQ(row("of-child")["written_bytes"], 50'000);
    EXPECT_EQ(row("[unattributed]")["written_bytes"], 100'000);
}

TEST_F(FileCalls, AHandlersCallsAreCountedBesideThoseThatItInterrupts) {
    const int handled = std::stoi(profile("descriptor_io interrupted >count; cat count"));
    EXPECT_EQ(figures("of-main"), Json({0, 0, 100'000, 200'000}));
    EXPECT_EQ(figures("of-handler"), Json({0, 0, handled, handled}));
}

TEST_F(FileCalls, TimeAfterAJumpOutOfACallIsNotTheFiles) {
    profile("descriptor_io jumps-out");
    EXPECT_LT(self_seconds(report, path_of("fifo")), 0.1);
}

TEST_F(FileCalls, AWaitInsideLibcGoesToItsFile) {
    profile("descriptor_io waits");
    const double waited = row_named(sandbox.report("p"), "main")["total_off_cpu_seconds"].get<double>();
    EXPECT_GT(row("fifo")["off_cpu_seconds"], 0);
    EXPECT_LT(row("fifo")["off_cpu_seconds"], waited);
    EXPECT_EQ(row("fifo")["read_bytes"], 2);
    // The call took CPU time too, which no sample has met.
    EXPECT_GT(row("fifo")["self_interval"][1], row("fifo")["self_interval"][0]);
}

TEST_F(FileCalls, TimeAndAmountsGoToTheCallersAndTheFindingNamesTheFile) {
    profile("descriptor_io two-callers");
    EXPECT_EQ(report["rows"][0]["name"], path_of("small"));
    EXPECT_GT(row("small")["self_seconds"], 0.2);
    const Json of_caller = sandbox.report("p --by file --function large_writes");
    EXPECT_EQ(of_caller["rows"].size(), 2U);
    EXPECT_EQ(row_named(of_caller, path_of("large"))["written_bytes"], 5 * 65536);
    EXPECT_EQ(row_named(sandbox.report("p --own --no-inline -e written"), "large_writes")["events"]["written_bytes"],
              5 * 65536);

    const Json findings = sandbox.report("p")["findings"];
    const auto finding = std::ranges::find_if(findings, [](const Json& one) { return one["cause"] == "io"; });
    ASSERT_NE(finding, findings.end()) << findings;
    EXPECT_EQ((*finding)["function"], "small_writes");
    EXPECT_THAT((*finding)["text"].get<std::string>(),
                testing::AllOf(HasSubstr(path_of("small")), HasSubstr("writes of 17 B on average")));

    sandbox.output_of("strobo pack p -o p.strobo");
    EXPECT_EQ(row_named(sandbox.report("p.strobo --by file"), path_of("small"))["writes"], row("small")["writes"]);
}

TEST_F(FileCalls, AScriptsCommandsAreCountedAndAnExecCountsNothingTwice) {
    sandbox.write("text", std::string(10'000, 'x') + "\n");
    profile("sh -c 'cat text >copy; echo 1234 >said; exec sed s/x/y/ copy >edited'");
    EXPECT_EQ(row("text")["read_bytes"], 10'001);
    EXPECT_EQ(row("copy")["read_bytes"], 10'001);
    for (const char* name : {"copy", "edited"}) EXPECT_EQ(row(name)["written_bytes"], 10'001) << name;
    EXPECT_EQ(row("said")["written_bytes"], 5);
    EXPECT_EQ(row("[unattributed]")["written_bytes"], 0);
}

TEST_F(FileCalls, AKillKeepsTheFilesAndLeavesTheRestMissing) {
    EXPECT_EQ(sandbox.run("strobo run -o p -- descriptor_io killed").status, 137);
    report = sandbox.report("p --by file");
    EXPECT_EQ(figures("large"), Json({0, 0, 5, 5 * 65536}));
    EXPECT_EQ(row("large")["is_lower_bound"], true);
    EXPECT_THAT(sandbox.output_of("strobo report p --by file"), testing::ContainsRegex("at least +[^ ]*large"));
    EXPECT_EQ(figures("[unattributed]"), Json({nullptr, nullptr, nullptr, nullptr}));
}

TEST_F(FileCalls, ManyFilesAreFoldedByFolderAndStillAddUp) {
    profile("descriptor_io many 9000");
    EXPECT_LE(report["rows"].size(), 1004U);
    int64_t bytes = 0;
    for (const Json& one : report["rows"]) bytes += one["written_bytes"].get<int64_t>();
    EXPECT_EQ(bytes, 3 * 9000);
    EXPECT_GE(row("d1/*")["writes"], 2000);
}

TEST_F(FileCalls, PathsStayTextInEveryFormat) {
    profile(R"(descriptor_io named $'new\nline' '"a",=1+1' $'\xff\e[31m' '<img src=x>|' 'real (deleted)')");
    EXPECT_EQ(row("new\nline")["written_bytes"], 2);
    EXPECT_EQ(row("\"a\",=1+1")["written_bytes"], 3);
    EXPECT_EQ(row("\uFFFD\x1b[31m")["written_bytes"], 4);
    EXPECT_EQ(row("real (deleted)")["written_bytes"], 6);
    const auto shown = [&](const char* format) {
        return sandbox.output_of(fmt::format("strobo report p --by file --format {}", format));
    };
    for (const char* format : {"text", "csv", "markdown"})
        EXPECT_EQ(shown(format).find_first_of("\x1b\xff"), std::string::npos) << format;
    EXPECT_THAT(shown("text"), testing::AllOf(HasSubstr(path_of("new\\nline")), HasSubstr(path_of("<img src=x>"))));
    EXPECT_THAT(shown("csv"), HasSubstr("\n\"" + path_of("\"\"a\"\",=1+1\",")));
    EXPECT_THAT(shown("markdown"), HasSubstr("`" + path_of("<img src=x>\\|`")));
}

}  // namespace
}  // namespace strobo::test
