// Programs whose allocator is a sanitizer's.

#include "tests/end_to_end/memory/memory.h"

namespace strobo::test {
namespace {

class BesideSanitizer : public LocalJobs {
protected:
    void build(const std::string& sanitizer) const {
        box.output_of("gcc -fsanitize=" + sanitizer + " -o app " +
                      shell_word(source_dir() / "tests/programs/memory/leaks_evenly.c"));
    }

    /// Older sanitizers can't start with as much address randomisation as newer kernels use.
    static constexpr char kProfile[] = "setarch -R strobo run --memory -o p -- ";
};

TEST_F(BesideSanitizer, MemoryStepsAsideWithANote) {
    build("thread");
    EXPECT_EQ(box.output_of(std::string(kProfile) + "./app"), "done\n");
    EXPECT_THAT(box.report("p")["notes"].dump(), HasSubstr("sanitizer's allocator"));
}

TEST_F(BesideSanitizer, LeaksKeepTheirStacksThoughAScriptReplacesTheOptions) {
    build("address");
    const Outcome outcome = box.run(std::string(kProfile) + "env ASAN_OPTIONS=symbolize=0:exitcode=7 ./app");
    EXPECT_EQ(outcome.out, "done\n") << outcome;
    if (outcome.err.find("LeakSanitizer has encountered a fatal error") != std::string::npos)
        GTEST_SKIP() << "the leak check needs ptrace";
    EXPECT_EQ(outcome.status, 7) << outcome;
    EXPECT_THAT(outcome.err, testing::ContainsRegex("Direct leak of [0-9]+ byte.s. in 9[0-9] object"));
    EXPECT_THAT(outcome.err, testing::Not(HasSubstr("libstrobo-memory")));
}

}  // namespace
}  // namespace strobo::test
