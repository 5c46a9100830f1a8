#include <gmock/gmock.h>

#include "offline/archive/archive.h"
#include "offline/pack/save.h"
#include "offline/pack/share.h"
#include "offline/read/unpack/unpack.h"
#include "tests/support/made_up_job.h"
#include "tests/support/sandbox.h"
#include "tests/unit/reader/random_work.h"

namespace strobo::test {
namespace {

using archive::ChunkKind;
using testing::HasSubstr;

class Chunks : public testing::Test {
protected:
    Chunks() {
        const MadeUpJob job(box_.path() / "p", 1, kRanks, 20);
        pack::save(box_.path() / "p", box_.path() / "p.strobo");
        intact_ = box_.read("p.strobo");
        std::istringstream file(intact_);
        chunks_ = archive::find_chunks(file).chunks;
    }

    static profile::Profile load(const std::string& bytes, read::Needs::Time time) {
        std::istringstream file(bytes);
        return read::unpack_reduced(file, "changed.strobo",
                                    {.needs = {.time = time, .compares_threads_of_ranks = false}});
    }

    /// The sum of each rank's costs, rounded.
    static std::map<uint32_t, int64_t> sums_of_ranks(const profile::Profile& profile) {
        std::map<uint32_t, int64_t> sums;
        for (const profile::Thread& thread : profile.threads) {
            double sum = 0;
            for (const profile::Cost& cost : thread.costs) sum += cost.value;
            sums[*profile.processes[thread.process].rank] += std::llround(sum * 1000.123);
        }
        return sums;
    }

    [[nodiscard]] std::string with_damage_in(ChunkKind kind, uint32_t first_thread, std::string bytes) const {
        for (const archive::ChunkPlace& chunk : chunks_) {
            if (chunk.header.kind == kind && chunk.header.first_thread == first_thread) {
                bytes[chunk.start + chunk.header.stored_size - 1] ^= 1;
                break;
            }
        }
        return bytes;
    }

    static constexpr uint32_t kRanks = 6;
    Sandbox box_;
    std::string intact_;
    std::vector<archive::ChunkPlace> chunks_;
};

TEST_F(Chunks, AChangedOrMissingByteAnywhereCostsOneRankAtMostAndNeverSilently) {
    const auto whole = sums_of_ranks(load(intact_, read::Needs::Time::slices));
    int losses = 0;
    for (size_t at = sizeof(archive::ArchiveHeader); at<intact_.size(); at += kThinning> 1 ? 499 : 13) {
        std::string bytes = intact_;
        if (at % 2 == 0) {
            bytes.erase(at, 1);
        } else {
            bytes[at] = static_cast<char>(bytes[at] ^ 1 << at / 2 % 8);
        }
        const profile::Profile profile = load(bytes, read::Needs::Time::slices);
        auto expected = whole;
        ASSERT_LE(profile.run.missing_ranks.size(), 1U) << at;
        for (const uint32_t rank : profile.run.missing_ranks) {
            ++losses;
            expected.erase(rank);
            ASSERT_THAT(profile.run.warnings.at(0),
                        HasSubstr("changed.strobo is damaged or cut short: 1 of its 6 processes is lost"));
            ASSERT_EQ(profile.run.steps.at(0).missing_ranks, profile.run.missing_ranks);
        }
        ASSERT_EQ(sums_of_ranks(profile), expected) << at;
    }
    EXPECT_GT(losses, 0);
}

TEST_F(Chunks, ACutArchiveKeepsTheRanksBeforeTheCutOrIsRefused) {
    const auto whole = sums_of_ranks(load(intact_, read::Needs::Time::totals));
    const size_t end_of_first_totals = chunks_.at(1).start + chunks_.at(1).header.stored_size;
    for (size_t size = sizeof(archive::ArchiveHeader); size < intact_.size(); size += 41 * kThinning) {
        const auto read_cut = [&] { return load(intact_.substr(0, size), read::Needs::Time::totals); };
        if (size < end_of_first_totals) {
            ASSERT_THAT(read_cut, testing::ThrowsMessage<records::Damage>(HasSubstr("cut short"))) << size;
            continue;
        }
        const profile::Profile profile = read_cut();
        ASSERT_THAT(profile.run.warnings.at(0), HasSubstr("changed.strobo is damaged or cut short")) << size;
        auto expected = whole;
        for (const uint32_t rank : profile.run.missing_ranks) expected.erase(rank);
        ASSERT_EQ(sums_of_ranks(profile), expected) << size;
    }
}

TEST_F(Chunks, AReportOfTotalsLosesARankOnlyIfBothOfItsChunksAreDamaged) {
    const auto whole = sums_of_ranks(load(intact_, read::Needs::Time::totals));
    const std::string one = with_damage_in(ChunkKind::totals, 6, with_damage_in(ChunkKind::summary, 0, intact_));
    const profile::Profile mended = load(one, read::Needs::Time::totals);
    EXPECT_EQ(sums_of_ranks(mended), whole);
    EXPECT_THAT(mended.run.warnings.at(0), HasSubstr("has all that this report needs"));
    EXPECT_THAT(load(with_damage_in(ChunkKind::details, 6, one), read::Needs::Time::totals).run.missing_ranks,
                testing::ElementsAre(2));
}

TEST_F(Chunks, ANewerFormatIsRefusedAndACostOutOfRangeCountsAsDamage) {
    EXPECT_THAT([&] { load(std::string(intact_).replace(14, 1, "\x09"), read::Needs::Time::slices); },
                testing::ThrowsMessage<std::runtime_error>(HasSubstr("format 9")));
    profile::Profile profile = load(intact_, read::Needs::Time::slices);
    profile.threads[0].costs[0].node = profile.nodes.size();
    EXPECT_THAT(load(archive::pack(profile), read::Needs::Time::totals).run.missing_ranks, testing::ElementsAre(0));
}

TEST_F(Chunks, AreTheSameHoweverTheFilesAreSharedOut) {
    const read::RunFiles files = read::find_run(box_.path() / "p");
    for (const size_t cut : {0, 1, 2}) {
        const std::span all(files.processes);
        std::array<pack::Share, 2> shares;
        std::vector<read::Part> parts;
        parts.push_back(shares[0].read(all.first(cut), files.binaries, false));
        parts.push_back(shares[1].read(all.subspan(cut), files.binaries, false));
        const pack::FinishedRun finished(std::move(parts), files);
        std::string bytes = archive::archive_header() + finished.summary_chunk();
        for (size_t i = 0; i < shares.size(); ++i) {
            shares[i].make_chunks(finished.orders_for(i));
            shares[i].for_each_piece([&](const std::string& chunks) { bytes += chunks; });
        }
        EXPECT_TRUE(bytes + finished.summary_chunk() == intact_) << cut;
    }
}

TEST(Spool, GivesBackWhatDidNotFitInMemory) {
    pack::Spool spool(5);
    const std::vector<std::string> pieces{"abc", "defg", "", "hi", std::string(100'000, 'j')};
    for (const std::string& piece : pieces) spool.put(piece);
    for (size_t i = 0; i < pieces.size(); ++i) EXPECT_EQ(spool.get(i), pieces[i]);
}

}  // namespace
}  // namespace strobo::test
