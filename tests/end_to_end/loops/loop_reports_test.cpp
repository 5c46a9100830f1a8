#include <sstream>

#include "tests/end_to_end/launch/local_jobs.h"
#include "tests/end_to_end/loops/support.h"

namespace strobo::test {
namespace {

class LoopReports : public testing::Test {
protected:
    void build(const std::string& options) const {
        box.output_of(fmt::format("gcc -pthread -I{} {} -o job {} -lm", shell_word(source_dir() / "tests/programs"),
                                  shell_word(loop_program("hot_loops.c")), options));
    }
    void record(const std::string& kernels, const std::string& output = "p") const {
        box.output_of(fmt::format("strobo run -o {} -- ./job {}", output, kernels));
    }
    /// Null if there is none.
    [[nodiscard]] Json finding(const std::string& arguments = "p") const {
        const Json report = box.report(arguments);
        for (const Json& one : report["findings"]) {
            if (one["cause"] == "scalar-loop") return one;
        }
        return {};
    }
    [[nodiscard]] std::string loop_name(const std::string& function, const std::string& mark) const {
        return fmt::format("{}:{}", function, lines.at(mark));
    }
    /// From the kernel's list, which the collector does not read.
    [[nodiscard]] int cpu_bits() const {
        const auto has = [&](const std::string& flag) {
            return box.run("grep -qw " + flag + " /proc/cpuinfo").status == 0;
        };
        return has("avx512f") ? 512 : has("avx") ? 256 : 128;
    }

    const Sandbox box;
    const std::map<std::string, uint32_t> lines = marked_lines("hot_loops.c");
};

TEST_F(LoopReports, ShowANestInEveryViewAndInAnArchive) {
    build("-O3 -g");
    record("nest=0.4 roots=0.3");
    const Json report = box.report("p --by loop");
    const std::string inner_name = loop_name("nest", "nest_inner");
    const Json inner = row_named(report, inner_name);
    const Json outer = row_named(report, loop_name("nest", "nest_outer"));
    EXPECT_EQ(inner["function"], "nest");
    EXPECT_EQ(inner["line"], lines.at("nest_inner"));
    EXPECT_EQ(inner["depth"], 2);
    EXPECT_EQ(outer["depth"], 1);
    EXPECT_THAT(inner["self_seconds"].get<double>(), about_seconds(0.4));
    EXPECT_NEAR(outer["total_seconds"], outer["self_seconds"].get<double>() + inner["total_seconds"].get<double>(),
                1e-5);
    EXPECT_GT(inner["vector_share"], 0.8);
    EXPECT_EQ(inner["vector_bits"], 128);
    EXPECT_EQ(inner["divisions"], 1);
    const Json roots = row_named(report, loop_name("roots", "roots"));
    EXPECT_EQ(roots["vector_share"], 0);
    EXPECT_EQ(roots["vector_bits"], 0);
    EXPECT_EQ(roots["square_roots"], 1);
    EXPECT_EQ(roots["calls"], 0) << "The call that sets errno never ran.";

    EXPECT_THAT(box.output_of("strobo report p --tree --loops"),
                testing::ContainsRegex(" nest .*" + inner_name + " \\(loop\\)"));
    const Json only = box.report("p --by loop --function " + inner_name);
    EXPECT_EQ(row_named(only, inner_name)["self_seconds"], inner["self_seconds"]);
    EXPECT_THAT(only["rows"].dump(), Not(HasSubstr("\"roots:")));
    EXPECT_THAT(box.output_of("strobo report p --loops --format folded"), HasSubstr(";" + inner_name));
    EXPECT_EQ(row_named(box.report("p --by loop --no-inline"), inner_name)["samples"], inner["samples"]);

    const Json assembly = box.report("p --assembly nest");
    int64_t samples = 0;
    for (const Json& row : assembly["rows"]) samples += row["loop"] == inner_name ? row["samples"].get<int64_t>() : 0;
    EXPECT_EQ(samples, inner["samples"]);
    EXPECT_THAT(assembly["rows"].dump(), HasSubstr(R"("inlined_function":"cubic")"));
    EXPECT_THAT(box.output_of("strobo report p --assembly roots"),
                testing::AllOf(HasSubstr("<sqrt>"), HasSubstr("just after a slow instruction")));

    const Json found = finding();
    box.output_of("strobo pack p -o p.strobo && rm -r p job");
    EXPECT_EQ(box.report("p.strobo --by loop")["rows"], report["rows"]);
    EXPECT_EQ(box.report("p.strobo --assembly nest")["rows"], assembly["rows"]);
    EXPECT_EQ(finding("p.strobo"), found);
    EXPECT_THAT(box.output_of("strobo report p.strobo --format html"), HasSubstr("u003csqrt>"));
}

TEST_F(LoopReports, DiffMatchesLoopsWhoseLinesHaveMoved) {
    build("-O2 -g");
    record("nest=0.2", "before");
    box.output_of(fmt::format("(echo; echo; cat {}) >moved.c && gcc -O2 -g -pthread -I{} moved.c -o job -lm",
                              shell_word(loop_program("hot_loops.c")), shell_word(source_dir() / "tests/programs")));
    record("nest=0.4", "after");
    const Json row = Json::parse(box.output_of("strobo diff before after --by loop --format json"))["rows"][0];
    EXPECT_EQ(row["name"], fmt::format("nest:{}", lines.at("nest_inner") + 2));
    EXPECT_GT(row["before_seconds"], 0.05) << row;
    EXPECT_GT(row["after_seconds"], 0.2) << row;
}

TEST_F(LoopReports, NameLoopsByOffsetWithoutLinesAndSayWhenCodeIsGone) {
    build("-O2");
    record("dot=0.2");
    const Json row = box.report("p --by loop")["rows"][0];
    EXPECT_THAT(row["name"].get<std::string>(), testing::StartsWith("dot+0x"));
    EXPECT_EQ(row["line"], nullptr);
    EXPECT_THAT(box.run("strobo report p --assembly _start").err, HasSubstr("--callees"));
    box.output_of("rm -r job $(find p -name binaries)");
    EXPECT_THAT(box.report("p --by loop")["notes"].dump(), HasSubstr("Code in job is shown without loops"));
    const std::string format1 = shell_word(source_dir() / "tests/fixtures/format-1/job.strobo");
    EXPECT_THAT(box.run("strobo report --by loop " + format1).err, HasSubstr("has no machine code"));
}

TEST_F(LoopReports, FindTheBodyOfAnOpenMpRegion) {
    box.write("team.c",
              "double a[4096];\nint main(void) {\nfor (int step = 0; step < 300; step++) {\n#pragma omp parallel\n"
              "for (int round = 0; round < 200; round++) {\n#pragma omp for nowait\nfor (int i = 0; i < 4096; i++)\n"
              "a[i] = 3 / (a[i] + 1);\n}}}\n");
    box.output_of(
        "gcc -O2 -g -fopenmp team.c -o team && OMP_NUM_THREADS=2 OMP_WAIT_POLICY=passive strobo run -o p ./team");
    const Json row = box.report("p --by loop")["rows"][0];
    EXPECT_THAT(row["function"].get<std::string>(), testing::StartsWith("main [OpenMP region"));
    EXPECT_EQ(row["divisions"], 1);
    EXPECT_EQ(row["depth"], 2);
}

TEST_F(LoopReports, AScalarLoopIsAFindingWithItsObstacle) {
    build("-O2 -g");
    for (const auto& [kernel, obstacle, advice] :
         {std::tuple<std::string, std::string, std::string>{"roots", "errno", "-fno-math-errno"},
          {"dot", "reduction", "can change results"},
          {"waves", "calls exp", "can change results"}}) {
        record(kernel + "=0.4", kernel);
        const Json found = finding(kernel);
        ASSERT_TRUE(found.is_object()) << box.output_of("strobo report --by loop " + kernel);
        EXPECT_EQ(found["function"], kernel);
        EXPECT_EQ(found["line"], lines.at(kernel));
        EXPECT_EQ(found["seconds"], nullptr);
        EXPECT_THAT(found["text"].get<std::string>(), testing::AllOf(HasSubstr(obstacle), HasSubstr("-O2")));
        EXPECT_THAT(found["advice"].get<std::string>(), testing::AllOf(HasSubstr(advice), HasSubstr("-fopt-info-vec")));
    }
    record("chain=0.4");
    EXPECT_EQ(finding(), nullptr) << "No option gives vectors to a recurrence.";
}

TEST_F(LoopReports, AFindingInALibraryTemplateNamesTheUsersFunction) {
    box.write("app.cpp",
              "#include <algorithm>\n#include <ctime>\ndouble a[3001]; volatile int n = 3001;\n"
              "[[gnu::noinline]] void damp() { std::transform(a, a + n, a, [](double x) { return 2 / (x + 1); }); }\n"
              "int main() { while (clock() < 0.4 * CLOCKS_PER_SEC) for (int i = 0; i < 200; i++) damp(); }\n");
    box.output_of("g++ -O2 -g app.cpp -o app && strobo run -o p ./app");
    EXPECT_EQ(finding()["function"], "damp");
    EXPECT_THAT(finding()["text"].dump(), HasSubstr("a loop of std::transform"));
    EXPECT_THAT(box.run("strobo report p --function damp:4").err, HasSubstr("add --loops"));
}

TEST_F(LoopReports, ALibrarysVectorsCountForTheLoopThatTakesItsTime) {
    box.write("app.cpp",
              "#include <algorithm>\n#include <ctime>\n#include <functional>\ndouble a[40000], b[40000];\n"
              "int main(int count, char**) {\nwhile (clock() < 0.2 * CLOCKS_PER_SEC)\n"
              "std::fill(a, a + 40000 * count, 1.5 * count);\nreturn a[count] < 0; }\n");
    box.output_of("g++ -O3 -g app.cpp -o app && strobo run -o p ./app");
    const Json row = box.report("p --by loop --own")["rows"][0];
    EXPECT_EQ(row["function"], "main");
    EXPECT_EQ(row["vector_bits"], 128);
}

#ifdef __x86_64__

TEST_F(LoopReports, NarrowVectorsAreAFindingUntilTheAdviceIsTaken) {
    build("-O3 -g");
    record("nest=0.4");
    EXPECT_EQ(box.report("p --by loop")["rows"][0]["cpu_vector_bits"], cpu_bits());
    EXPECT_EQ(finding().dump().find("128-bit vectors, on a CPU with") != std::string::npos, cpu_bits() > 128);
    build("-O3 -g -march=native -fno-math-errno");
    record("nest=0.4 roots=0.4", "mended");
    // A compiler that doesn't know the CPU may still prefer narrow vectors.
    const Json rows = box.report("mended --by loop")["rows"];
    EXPECT_GE(rows[0]["vector_bits"], 128);
    EXPECT_EQ(finding("mended").is_null(), rows[0]["vector_bits"] >= std::min(cpu_bits(), 256));
}

// Each instruction's two shares are binomial.
TEST_F(LoopReports, InstructionSharesAgreeWithPerfAnnotate) {
    if (box.run("perf record -e cpu-clock:u -o probe.data true").status != 0)
        GTEST_SKIP() << "perf_event is not allowed here";
    build("-O2 -g");
    box.output_of("perf record -e cpu-clock:u -F 997 --no-buildid-cache -o perf.data strobo run -o p ./job nest=1.5");
    std::istringstream annotated(box.output_of("perf annotate -i perf.data --stdio -n -s nest </dev/null"));
    std::map<uint64_t, double> theirs;
    double their_samples = 0;
    const std::regex instruction(R"(^ *(\d+) *: +([0-9a-f]+):)");
    std::smatch match;
    for (std::string line; std::getline(annotated, line);) {
        if (std::regex_search(line, match, instruction))
            their_samples += theirs[std::stoull(match[2], nullptr, 16)] = std::stod(match[1]);
    }
    const Json rows = box.report("p --assembly nest")["rows"];
    ASSERT_EQ(rows.size(), theirs.size());
    double our_samples = 0;
    for (const Json& row : rows) our_samples += row["samples"].get<double>();
    ASSERT_GT(std::min(our_samples, their_samples), 50);
    for (const Json& row : rows) {
        const double count = theirs.at(std::stoull(row["address"].get<std::string>(), nullptr, 16));
        const double pooled = (count + row["samples"].get<double>() + 2) / (our_samples + their_samples + 4);
        const double deviation = std::sqrt(pooled * (1 - pooled) * (1 / our_samples + 1 / their_samples));
        EXPECT_NEAR(row["samples"].get<double>() / our_samples, count / their_samples, 5 * deviation + 0.02) << row;
    }
}

TEST_F(LoopReports, FindTheForceLoopOfStrippedLammps) {
    box.output_of(kLoopback + ("strobo run -o p -- lmp -log none -var steps 30 -in " + launch_file("liquid.lmp")));
    const Json row = box.report("p --by loop")["rows"][0];
    EXPECT_THAT(row["function"].get<std::string>(), HasSubstr("PairLJCut::compute"));
    EXPECT_EQ(row["depth"], 2);
    EXPECT_EQ(row["divisions"], 1);
    EXPECT_LT(row["vector_share"], 0.5);
}

#endif

}  // namespace
}  // namespace strobo::test
