#include <sstream>

#include "offline/archive/chunks.h"
#include "offline/stored_report/draft_classes.h"
#include "offline/stored_report/stored_report.h"
#include "tests/end_to_end/reader/reading.h"
#include "tests/support/made_up_job.h"

namespace strobo::test {
namespace {

using archive::ChunkKind;
using testing::HasSubstr;

class StoredReport : public Reading {
protected:
    static constexpr uint32_t kThreadsOfRank = 3;

    void SetUp() override {
        const MadeUpJob job(box_.path() / "p", 1, stored_report::kFewestThreads / kThreadsOfRank + 1, 10);
        sh("strobo pack p -o p.strobo");
        bytes_ = box_.read("p.strobo");
        std::istringstream file(bytes_);
        chunks_ = archive::find_chunks(file).chunks;
        ASSERT_EQ(chunks_.back().header.kind, ChunkKind::report);
        without_report_ = bytes_.substr(0, chunks_.back().start - sizeof(archive::ChunkHeader));
    }

    [[nodiscard]] std::string report_of(const std::string& bytes, const std::string& options = "") const {
        box_.write("other.strobo", bytes);
        return sh("strobo report other.strobo " + options);
    }

    std::string bytes_, without_report_;
    std::vector<archive::ChunkPlace> chunks_;
};

TEST_F(StoredReport, IsTheDirectorysAtAnyWidthAndIsNotShownForOtherRequests) {
    for (const std::string options : {"", "--width 50", "-n 2", "--format markdown", "--format csv -n 1 | cut -d, -f1",
                                      "--rank 3", "--clock wall", "--by module", "--sort total", "-e faults"}) {
        EXPECT_EQ(report_of(bytes_, options), sh("strobo report p " + options)) << options;
    }
    if (!std::filesystem::exists(build_dir() / "bin/strobo-merge")) return;
    sh(kLocalMpi + fmt::format("{} -n 2 strobo-merge p -o merged; cmp p.strobo merged", STROBO_MPIEXEC));
}

TEST_F(StoredReport, NeedsNoOtherChunksContentAndIsPassedOverIfItOrTheFileIsUnsound) {
    const std::string expected = report_of(without_report_);
    std::string corrupt = bytes_;
    for (const size_t chunk : {1, 2}) corrupt[chunks_[chunk].start + chunks_[chunk].header.stored_size - 1] ^= 1;
    EXPECT_EQ(report_of(corrupt), expected);
    EXPECT_EQ(report_of(corrupt, "--format json"), report_of(bytes_, "--format json --limit 0"));
    EXPECT_THAT(report_of(corrupt, "--by module"), HasSubstr("is damaged"));
    corrupt[chunks_[1].start - 1] ^= 1;
    EXPECT_THAT(report_of(corrupt), HasSubstr("is damaged"));
    EXPECT_THAT(report_of(bytes_.substr(0, bytes_.size() - 1)), HasSubstr("has all that this report needs"));
    corrupt = bytes_;
    corrupt.back() ^= 1;
    EXPECT_EQ(report_of(corrupt), expected);

    const auto report_with = [&](const std::function<void(views::Draft&)>& change, const char* release) {
        std::istringstream frame(bytes_.substr(chunks_.back().start));
        views::Draft draft = stored_report::decompress_draft(frame).value_or(views::Draft{});
        draft.view.footnotes.emplace_back("Stored.");
        change(draft);
        return report_of(without_report_ +
                         archive::chunk_of({.kind = ChunkKind::report}, stored_report::compress_draft(draft, release)));
    };
    EXPECT_THAT(report_with([](views::Draft&) {}, STROBO_VERSION), HasSubstr("Stored."));
    EXPECT_EQ(report_with([](views::Draft&) {}, "0.0.1"), expected);
    EXPECT_EQ(report_with([](views::Draft& draft) { draft.view.table.rows.at(0).clear(); }, STROBO_VERSION), expected);
    EXPECT_EQ(report_with([](views::Draft& draft) { draft.view.telling = {1000}; }, STROBO_VERSION), expected);
    EXPECT_EQ(report_with([](views::Draft& draft) { draft.header.at(0).label = "\x1b[2J"; }, STROBO_VERSION), expected);
}

}  // namespace
}  // namespace strobo::test
