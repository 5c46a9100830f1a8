#include <gmock/gmock.h>

#include "offline/read/load.h"
#include "offline/read/name/process_adder.h"
#include "offline/records/rare_stacks.h"
#include "offline/views/report.h"
#include "tests/support/sandbox.h"
#include "tests/unit/reader/random_work.h"

namespace strobo::test {
namespace {

using format::Frame;

constexpr uint32_t kMpiModuleId = 2;

/// Keeps the only recording, folded at a limit of the test's choosing.
struct FoldingSink : records::RecordingSink {
    size_t limit = SIZE_MAX;
    records::Recording recording;

    void take(records::Recording taken) override { recording = std::move(taken); }
    [[nodiscard]] size_t most_stacks() const override { return limit; }
    records::FrameRoles frame_roles(const records::Recording& /*recording*/) override {
        return [](Frame frame) {
            return frame.module() == 1              ? records::FrameRole::program
                   : frame.module() == kMpiModuleId ? records::FrameRole::mpi
                                                    : records::FrameRole::other;
        };
    }
};

struct FrameFigures {
    /// By the innermost frame, or by the MPI call's outermost, and by its caller.
    std::map<std::pair<uint64_t, uint64_t>, double> self;
    std::map<uint64_t, double> totals;
    double in_common_stack = 0;
};

class RareStacks : public testing::Test {
protected:
    static constexpr size_t kDepth = 24;

    /// A tenth of the samples have one stack. The others take random ways through that many functions, from the same
    /// outermost one. A header of format 1 is known by having no `loading_cost`.
    void record(uint32_t functions, uint32_t samples, const records::Header& header = {.loading_cost = 0}) {
        std::filesystem::remove_all(box_.path() / "run-1");
        MadeUpProcess process(box_.path() / "run-1/00/p.blobs", header);
        process.add_modules({{1, "/gone/app", "\x12"}, {kMpiModuleId, library_, "\x34"}});
        process.set_thread(0, {.last_seen = 1e6 * samples, .cpu = 1e6 * samples});
        std::mt19937 random(1);
        for (uint32_t i = 0; i < samples; ++i) {
            MadeUpProcess::Sample sample;
            if (i % 10 == 1)
                sample.frames = {Frame::of(kMpiModuleId, 8), Frame::of(kMpiModuleId, 16), Frame::of(kMpiModuleId, 24)};
            while (sample.frames.size() < kDepth)
                sample.frames.push_back(Frame::of(1, i % 10 == 0 ? 8 : 16 + random() % functions));
            sample.frames.back() = Frame::of(1, 8);
            process.add(0, sample);
        }
        process.end({.time = 1e6 * samples});
    }

    FrameFigures read_with_limit(size_t limit) {
        sink_.limit = limit;
        EXPECT_THAT(records::read_recordings(box_.path() / "run-1/00/p.blobs", sink_).warnings, testing::IsEmpty());
        const std::vector<records::Node>& nodes = sink_.recording.nodes;
        FrameFigures figures;
        for (const records::Entry& entry : sink_.recording.threads.at(0).entries) {
            std::vector<uint64_t> stack{entry.frame.bits};
            for (uint32_t id = entry.callers; id >= format::kFirstNode; id = nodes[id].parent)
                stack.push_back(nodes[id].frame.bits);
            const size_t owner = entry.frame.module() == kMpiModuleId ? 2 : 0;
            figures.self[{stack.at(owner), stack.at(owner + 1)}] += entry.value;
            for (const uint64_t frame : std::set(stack.begin(), stack.end())) figures.totals[frame] += entry.value;
            if (stack == std::vector(kDepth, Frame::of(1, 8).bits)) figures.in_common_stack += entry.value;
        }
        figures.totals.erase(format::kElidedFrames.bits);
        return figures;
    }

    std::string library_ = "/gone/libmpi.so.40";
    Sandbox box_;
    FoldingSink sink_;
};

TEST_F(RareStacks, OfARecursionAreFoldedWithSelfFiguresTotalsAndCommonStacksKept) {
    record(4, 3000);
    const FrameFigures whole = read_with_limit(SIZE_MAX);
    EXPECT_GT(sink_.recording.nodes.size(), 40'000U);
    const FrameFigures folded = read_with_limit(16'000);
    EXPECT_EQ(sink_.recording.folding, records::Folding::order_lost);
    EXPECT_LT(sink_.recording.nodes.size(), 16'000U);
    EXPECT_EQ(folded.self, whole.self);
    EXPECT_EQ(folded.totals, whole.totals);
    EXPECT_EQ(folded.in_common_stack, 300 * 1e6);
}

TEST_F(RareStacks, ThroughManyFunctionsLoseTheirMiddleButKeepSelfFigures) {
    record(200, 3000);
    const FrameFigures whole = read_with_limit(SIZE_MAX);
    const FrameFigures folded = read_with_limit(16'000);
    EXPECT_EQ(sink_.recording.folding, records::Folding::frames_lost);
    EXPECT_LT(sink_.recording.nodes.size(), 16'000U);
    EXPECT_EQ(folded.self, whole.self);
    EXPECT_EQ(folded.in_common_stack, 300 * 1e6);
    const double in_marked_stacks = folded.totals.at(records::kLostFrames.bits);
    for (const auto& [frame, total] : whole.totals) EXPECT_LE(total, folded.totals.at(frame) + in_marked_stacks);
}

TEST_F(RareStacks, OfFormat1AreAllKeptAndOtherwiseNoTotalIsShownTooLow) {
    if (kThinning > 1) GTEST_SKIP() << "too slow with sanitizers";
    constexpr uint32_t kSamples = 12'000;
    const auto report_of = [](const profile::Profile& profile, views::Request request, analysis::Filters filters = {}) {
        request.format = "json";
        return nlohmann::json::parse(views::report(analysis::Selection(profile, std::move(filters)), request, {}).text);
    };
    record(200, kSamples, {});
    const profile::Profile whole = read::load(box_.path());
    EXPECT_GT(whole.nodes.size(), read::kMostStacks);
    EXPECT_THAT(whole.run.notes, testing::Not(testing::Contains(testing::HasSubstr("folded"))));
    std::map<std::string, nlohmann::json> true_rows;
    for (const nlohmann::json report = report_of(whole, {}); const auto& row : report["rows"])
        true_rows[row["name"]] = row;
    // Each of the 22 or so frames of nine stacks in ten is this one by a chance of 1 in 200.
    EXPECT_NEAR(true_rows.at("app+0x20")["total_seconds"], 0.9 * kSamples * 0.001 * 0.108, 0.17);

    record(200, kSamples);
    const profile::Profile folded = read::load(box_.path());
    EXPECT_LT(folded.nodes.size(), read::kMostStacks / 2);
    for (const views::Request& request : {views::Request{}, {.by = "calls", .function = "app+0x20"}}) {
        const nlohmann::json report = report_of(folded, request);
        for (const auto& row : report["rows"]) {
            if (!true_rows.contains(row["name"]) || row.value("relation", "self") != "self") continue;
            const nlohmann::json& truth = true_rows.at(row["name"]);
            EXPECT_NEAR(row["self_seconds"], truth["self_seconds"], 1e-9) << row["name"];
            if (row["name"] == "app+0x8") {
                EXPECT_NEAR(row["total_seconds"], truth["total_seconds"], 1e-9);
            } else if (!row["total_seconds"].is_null() || !row["total_share"].is_null()) {
                EXPECT_NEAR(row["total_seconds"], truth["total_seconds"], 1e-9) << row["name"];
            }
        }
    }
    const auto warnings_under = [&](const char* function) {
        return views::warnings_of(analysis::Selection(folded, {.function = function}));
    };
    EXPECT_THAT(warnings_under("app+0x20"), testing::Contains(testing::HasSubstr("--function may miss up to")));
    EXPECT_THAT(warnings_under("app+0x8"), testing::Not(testing::Contains(testing::HasSubstr("--function"))));
}

TEST_F(RareStacks, AboveTheStatedLimitAreFoldedWithANoteAndMpiTimeStaysMpis) {
    if (kThinning > 1) GTEST_SKIP() << "too slow with sanitizers";
    record(4, 30'000);
    const profile::Profile profile = read::load(box_.path());
    EXPECT_LT(profile.nodes.size(), read::kMostStacks / 2);
    EXPECT_THAT(profile.run.notes, testing::Contains(testing::HasSubstr("the rarest are folded")));
    double in_mpi = 0;
    for (const profile::Cost& cost : profile.threads.at(0).costs)
        in_mpi += cost.activity == profile::kMpi ? cost.value : 0;
    EXPECT_NEAR(in_mpi, 3, 1e-9);
}

TEST_F(RareStacks, InAGpusRuntimeStayInTheCallToIt) {
    if (kThinning > 1) GTEST_SKIP() << "too slow with sanitizers";
    library_ = "/gone/libcuda.so.1";
    record(4, 30'000);
    const profile::Profile profile = read::load(box_.path());
    EXPECT_THAT(profile.run.notes, testing::Contains(testing::HasSubstr("the rarest are folded")));
    double in_call = 0;
    for (const profile::Cost& cost : profile.threads.at(0).costs)
        in_call += profile.function_at(cost.node).marker == profile::Marker::gpu_call ? cost.value : 0;
    EXPECT_NEAR(in_call, 3, 1e-9);
}

}  // namespace
}  // namespace strobo::test
