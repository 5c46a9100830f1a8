// --memory, on programs that allocate known amounts.

#include "tests/end_to_end/memory/memory.h"

namespace strobo::test {
namespace {

constexpr char kJemalloc[] = "LD_PRELOAD=libjemalloc.so.2 ";

struct Known {
    const char* function;
    double held, allocated;  ///< In MiB.
};

void expect_exactly(const Json& report, std::initializer_list<Known> functions) {
    for (const Known& known : functions) {
        const Json row = row_named(report, known.function);
        EXPECT_EQ(row["peak_bytes"], known.held * kMiB) << known.function;
        EXPECT_EQ(row["allocated_bytes"], known.allocated * kMiB) << known.function;
    }
}

/// Within five standard deviations. The interval spans about four, and must be narrow enough to mean something.
void expect_sampled(const Json& row, const std::string& figure, double bytes) {
    const Json& interval = row[figure + "_interval"];
    const double width = interval[1].get<double>() - interval[0].get<double>();
    EXPECT_NEAR(row[figure + "_bytes"].get<double>(), bytes, 1.5 * width) << row;
    EXPECT_LT(width, bytes) << row;
}

double sum_of(const Json& report, const char* key) {
    double sum = 0;
    for (const Json& row : report["rows"]) sum += row[key].is_number() ? row[key].get<double>() : 0;
    return sum;
}

class Allocations : public LocalJobs {
protected:
    [[nodiscard]] Json profile(const std::string& command, const std::string& variables = "", int status = 0) const {
        const Outcome outcome = box.run("rm -rf p; " + variables + "strobo run --memory -o p -- " + command);
        EXPECT_EQ(outcome.status, status) << outcome;
        return box.report("p --by allocation");
    }

    static void expect_known_blocks(const Json& report) {
        expect_exactly(report, {{"by_malloc", 5, 5},
                                {"by_calloc", 6, 6},
                                {"by_aligned_alloc", 7, 7},
                                {"by_memalign", 8, 8},
                                {"by_valloc", 9, 9},
                                {"by_reallocarray", 10, 10},
                                {"by_posix_memalign", 11, 11},
                                {"before_realloc", 0, 1},
                                {"by_realloc", 12, 12},
                                {"fails_to_grow", 13, 13},
                                {"briefly", 100, 100},
                                {"after_the_peak", 0, 14}});
        expect_sampled(row_named(report, "in_small_blocks"), "peak", 20e6);
        expect_sampled(row_named(report, "for_another_thread"), "allocated", 20e6);
        expect_sampled(row_named(report, "only_for_a_moment"), "allocated", 200e6);
        EXPECT_EQ(row_named(report, "for_another_thread")["peak_bytes"], 0);
        EXPECT_EQ(row_named(report, "only_for_a_moment")["peak_bytes"], 0);
        expect_nothing_else(report, "in_small_blocks", 181);
    }

    static void expect_known_operators(const Json& report) {
        expect_exactly(report, {{"by_new", 3, 3},
                                {"by_array_new", 4, 4},
                                {"by_nothrow_new", 5, 5},
                                {"by_aligned_new", 6, 6},
                                {"by_vector", 7, 7},
                                {"deletes_all", 0, 3},
                                {"at_the_end", 20, 20}});
        expect_sampled(row_named(report, "in_small_objects"), "peak", 20e6);
        expect_sampled(row_named(report, "in_small_objects"), "allocated", 40e6);
        expect_nothing_else(report, "in_small_objects", 45);
    }

    /// So nothing is counted twice, as the allocator's own mappings would be.
    static void expect_nothing_else(const Json& report, const char* sampled, double exact_mebibytes) {
        const auto held = [&](const char* name) { return row_named(report, name)["peak_bytes"].get<double>(); };
        EXPECT_NEAR(sum_of(report, "peak_bytes") - held(sampled) - held("[unexplained]"), exact_mebibytes * kMiB, kMiB);
    }
};

TEST_F(Allocations, OfMallocsFamilyAreHeldAtABriefPeakAndFreedAcrossThreads) {
    const Json report = profile("known_blocks");
    expect_known_blocks(report);
    box.output_of("strobo pack p -o p.strobo");
    EXPECT_EQ(box.report("p.strobo --by allocation")["rows"], report["rows"]);
    EXPECT_EQ(row_named(report, "[unexplained]")["peak_bytes"], 0);
    EXPECT_THAT(box.output_of("strobo report p --by allocation"), HasSubstr("was held, but only"));
    EXPECT_EQ(row_named(box.report("p -e held"), "briefly")["total_events"]["held_bytes"], 100 * kMiB);
}

TEST_F(Allocations, SurviveAKill) { expect_known_blocks(profile("known_blocks kill", "", 137)); }

TEST_F(Allocations, OfOperatorNewAreCountedOnce) { expect_known_operators(profile("known_operators")); }

TEST_F(Allocations, OfJemallocAreCountedOnceWhetherPreloadedOrLinked) {
    expect_known_blocks(profile("known_blocks", kJemalloc));
    expect_known_operators(profile("known_operators", kJemalloc));
    box.output_of(fmt::format("g++ {} -o linked {} -l:libjemalloc.so.2", compile_options(),
                              shell_word(source_dir() / "tests/programs/memory/known_operators.cpp")));
    expect_known_operators(profile("./linked"));
}

TEST_F(Allocations, OfAnonymousMappingsFollowEachPart) {
    const Json report = profile("known_mappings");
    expect_exactly(report, {{"with_a_hole", 6, 10},
                            {"partly_replaced", 5, 8},
                            {"on_top", 3, 3},
                            {"before_mremap", 0, 2},
                            {"by_mremap", 9, 9},
                            {"by_mprotect", 4, 4},
                            {"by_sbrk", 1, 7},
                            {"at_the_end", 20, 20}});
    EXPECT_NEAR(sum_of(report, "allocated_bytes"), 63 * kMiB, kMiB / 2);
}

TEST_F(Allocations, OfFortranGoToTheirSubroutines) {
    box.output_of("gfortran -O1 -g -o allocates " + shell_word(source_dir() / "tests/programs/memory/allocates.f90"));
    const Json report = profile("./allocates");
    EXPECT_EQ(report["rows"][0]["peak_bytes"], 16 * kMiB);
    EXPECT_THAT(report["rows"][0]["name"].get<std::string>(), HasSubstr("make_grid"));
    EXPECT_EQ(box.report("p --by allocation --sort allocated_bytes")["rows"][0]["allocated_bytes"], 20 * kMiB);
}

TEST_F(Allocations, OfAProgramsOwnMallocAreItsMappingsAndTheRestHasARow) {
    const Json report = profile("own_malloc");
    EXPECT_GE(row_named(report, "grow_pool")["peak_bytes"], 16 * kMiB);
    EXPECT_EQ(sum_of(report, "allocated_bytes"), 20 * kMiB);
    EXPECT_EQ(sum_of(report, "peak_bytes"), std::max(report["totals"]["peak_memory_bytes"].get<double>(), 20 * kMiB));
    EXPECT_EQ(row_named(report, "[unexplained]")["allocated_bytes"], Json());
    EXPECT_THAT(report["notes"].dump(), HasSubstr("its own malloc"));
}

TEST_F(Allocations, OfAnAllocatorThatAScriptPutsFirstAreMissing) {
    const Json report = profile("sh -c 'LD_PRELOAD=libjemalloc.so.2:$LD_PRELOAD exec grows 12 fork'");
    EXPECT_THAT(report["notes"].dump(), HasSubstr("Put the allocator after them"));
    EXPECT_THAT(report["rows"].dump(), testing::Not(HasSubstr("leak")));
}

TEST_F(Allocations, AForkedChildHoldsWhatItInheritsButDidNotAllocateIt) {
    const Json report = profile("grows 12 fork");
    expect_exactly(report, {{"leak", 12, 12}, {"in_child", 8, 8}});
    EXPECT_EQ(report["warnings"], Json::array());
    EXPECT_GT(row_named(report, "[unexplained]")["peak_bytes"], 0);
    EXPECT_EQ(sum_of(report, "peak_bytes"), report["totals"]["peak_memory_bytes"]);
}

TEST_F(Allocations, AForkedChildKnowsALibraryThatOnlyItsParentRan) {
    box.write("data.c", "#include <stdlib.h>\nvoid* kept;\nvoid load_data(void) { kept = malloc(50 << 20); }\n");
    box.write("job.c", R"(#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
void load_data(void);
void* more;
int main(void) { load_data(); if (fork() == 0) more = malloc(10 << 20); else wait(0); })");
    box.output_of("cc -shared -fPIC data.c -o libdata.so && cc job.c ./libdata.so -o job");
    expect_exactly(profile("./job"), {{"load_data", 50, 50}, {"main", 10, 10}});
}

TEST_F(Allocations, FillingOneArrayUntilAKillIsNotCalledALeak) {
    box.write("job.c", R"(#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
int main(void) {
    char* array = malloc(400 << 20);
    for (int part = 0; part < 100; part++) for (memset(array + (part << 20), 1, 1 << 20); clock() < part * 8000;) {}
    raise(SIGKILL);
})");
    box.output_of("cc job.c -o job; strobo run --memory -o p -- ./job; true");
    EXPECT_THAT(memory_finding(box.report("p"))["advice"].dump(), HasSubstr("Give the job more memory"));
}

TEST_F(Allocations, APluginKeepsItsOwnOperatorNew) {
    EXPECT_EQ(box.output_of("strobo run --memory -o p -- opens_own_new"), "ok\n");
}

// Of 320 intervals, about 16 should miss, and 42 is six standard deviations more. The means have standard deviations
// of about 6% and 1%.
TEST_F(Allocations, IntervalsCoverWhatASteadyHeapHolds) {
    constexpr int kRuns = 20, kSites = 16;
    int held_misses = 0, allocated_misses = 0;
    double held = 0, allocated = 0;
    const auto misses = [](const Json& interval, double truth) { return interval[0] > truth || interval[1] < truth; };
    for (int run = 0; run < kRuns; ++run) {
        const Json report = profile("steady_heap");
        for (int site = 0; site < kSites; ++site) {
            const Json row = row_named(report, fmt::format("site_{}", site));
            held_misses += misses(row["peak_interval"], 1e6) ? 1 : 0;
            allocated_misses += misses(row["allocated_interval"], 20e6) ? 1 : 0;
            held += row["peak_bytes"].get<double>() / (kRuns * kSites);
            allocated += row["allocated_bytes"].get<double>() / (kRuns * kSites);
        }
    }
    EXPECT_LE(held_misses, 42);
    EXPECT_LE(allocated_misses, 42);
    EXPECT_NEAR(held, 1e6, 0.35e6);
    EXPECT_NEAR(allocated, 20e6, 1.2e6);
}

TEST_F(Allocations, AFunctionFilterKeepsTheProcessThatHeldTheMost) {
    EXPECT_EQ(row_named(profile("two_holders"), "shared_code")["peak_bytes"], 4 * kMiB);
    EXPECT_EQ(row_named(box.report("p --by allocation --function shared_code"), "shared_code")["peak_bytes"], 4 * kMiB);
}

TEST_F(Allocations, TheDiffOfResidentMemoryHasOneVerdict) {
    box.output_of("strobo run -o a -- dd if=/dev/zero of=/dev/null count=1 bs=32M");
    box.output_of("strobo run -o b -- dd if=/dev/zero of=/dev/null count=1 bs=96M");
    const Json diff = Json::parse(box.output_of("strobo diff a b -e resident --format json"));
    EXPECT_EQ(diff["totals"]["event_verdicts"]["resident_bytes"], "more");
    EXPECT_EQ(row_named(diff, "[unattributed]")["event_verdicts"]["resident_bytes"], "more");
}

TEST_F(Allocations, NeedTheOption) {
    const Outcome outcome = box.run("strobo run -o p -- true; strobo report p --by allocation");
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, HasSubstr("--memory"));
}

}  // namespace
}  // namespace strobo::test
