#include <gmock/gmock.h>

#include <cstring>

#include "tests/support/sandbox.h"
#include "tests/unit/reader/random_work.h"

namespace strobo::test {
namespace {

using format::BlobHeader;
using format::BlobKind;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

OnlyProcess read_bytes(const std::string& blobs, const std::optional<std::string>& live = {}) {
    std::istringstream blobs_file(blobs);
    std::istringstream live_file(live.value_or(""));
    return read_only_process("dir/p.blobs", blobs_file, live ? &live_file : nullptr);
}

std::string with_header(std::string blob, uint16_t version, std::optional<uint32_t> stored_size = {}) {
    BlobHeader header{};
    std::memcpy(&header, blob.data(), sizeof header);
    header.version = version;
    header.stored_size = stored_size.value_or(header.stored_size);
    header.check = header.expected_check();
    std::memcpy(blob.data(), &header, sizeof header);
    return blob;
}

/// Three blobs of five samples, and five more samples in the live table.
class Damage : public testing::Test {
protected:
    Damage() {
        process_.set_thread(0, {});
        for (uint32_t i = 0; i < 20; ++i) {
            process_.add(0, {{format::Frame::of(1, i), format::Frame::of(1, 100 + i % 3)}});
            if (i % 5 != 4 || i == 19) continue;
            process_.flush(0);
            blob_ends_.push_back(box_.read("p.blobs").size());
        }
    }

    std::string finished_file() {
        process_.end({});
        return box_.read("p.blobs");
    }

    Sandbox box_;
    MadeUpProcess process_{box_.path() / "p.blobs", {.host = "node"}};
    std::vector<size_t> blob_ends_;
};

TEST_F(Damage, ACutAnywhereKeepsTheWholeBlobsAndWarns) {
    const std::string file = finished_file();
    for (size_t size = 0; size < file.size(); ++size) {
        const auto recording = read_bytes(file.substr(0, size));
        ASSERT_THAT(recording.warnings, ElementsAre(HasSubstr("dir/p.blobs"))) << size;
        if (size > blob_ends_.back()) continue;
        ASSERT_EQ(samples_in(recording),
                  5U * std::ranges::count_if(blob_ends_, [&](size_t end) { return end <= size; }));
    }
}

TEST_F(Damage, AChangedBitAnywhereCostsOneBlobAtMostAndIsNeverSilent) {
    const std::string file = finished_file();
    const Ledger intact = ledger_of(read_bytes(file));
    for (size_t bit = 0; bit < 8 * file.size(); bit += 2 * kThinning + 1) {
        std::string changed = file;
        changed[bit / 8] = static_cast<char>(changed[bit / 8] ^ 1 << bit % 8);
        const auto recording = read_bytes(changed);
        ASSERT_THAT(samples_in(recording), testing::AnyOf(15, 20)) << bit;
        // zstd's frames have bits that mean nothing.
        if (recording.warnings.empty() && ledger_of(recording) == intact && recording.end && recording.header) continue;
        ASSERT_THAT(recording.warnings, ElementsAre(HasSubstr("dir/p.blobs"))) << bit;
    }
}

TEST_F(Damage, AfterAMissingBlobStacksAreCutRatherThanGuessed) {
    const auto recording = read_bytes(finished_file().erase(blob_ends_[0], blob_ends_[1] - blob_ends_[0]));
    EXPECT_THAT(recording.warnings, ElementsAre(HasSubstr("lacks some of its samples")));
    EXPECT_EQ(samples_in(recording), 15U);
    for (const records::Entry& entry : recording.threads.at(0).entries) {
        EXPECT_EQ(entry.callers == format::kCutRoot, entry.frame.offset() >= 10);
    }
}

TEST_F(Damage, AHalfWrittenOrRepeatedBlobSpoilsNoneAfterIt) {
    std::string file = finished_file();
    const Ledger intact = ledger_of(read_bytes(file));
    const std::string second = file.substr(blob_ends_[0], blob_ends_[1] - blob_ends_[0]);
    file.insert(blob_ends_[0], with_header(second, format::kVersion, 100'000) + second.substr(0, 40) + second);
    EXPECT_TRUE(ledger_of(read_bytes(file)) == intact);
}

TEST_F(Damage, AShortWriteIsNotCalledCorruption) {
    const std::string file = finished_file();
    const Ledger intact = ledger_of(read_bytes(file));
    for (size_t size = 1; size < blob_ends_[1] - blob_ends_[0]; ++size) {
        const auto recording = read_bytes(std::string(file).insert(blob_ends_[0], file, blob_ends_[0], size));
        ASSERT_THAT(recording.warnings, ElementsAre(HasSubstr("a write that was cut short"))) << size;
        ASSERT_TRUE(ledger_of(recording) == intact) << size;
    }
}

TEST_F(Damage, ALiveTableThatIsChangedOrCutIsNeverSilentlyDifferent) {
    const std::string blobs = box_.read("p.blobs");
    const std::string live = box_.read("p.live");
    const Ledger intact = ledger_of(read_bytes(blobs, live));
    const auto check = [&](const std::string& changed) {
        const auto recording = read_bytes(blobs, changed);
        EXPECT_GE(samples_in(recording), 15U);
        if (ledger_of(recording) == intact) return;
        EXPECT_THAT(recording.warnings, ElementsAre(HasSubstr("dir/p.")));
    };
    for (size_t at = 0; at < live.size() && !HasFailure(); ++at) {
        if (at >= offsetof(format::LiveTable, lost) && (live[at] == 0 || at % 3 != 0)) continue;
        SCOPED_TRACE(at);
        check(std::string(live).replace(at, 1, 1, static_cast<char>(live[at] ^ 1 << at % 8)));
        check(live.substr(0, at));
    }
}

TEST_F(Damage, ANewerFormatIsRefusedByName) {
    box_.write("p.blobs", with_header(finished_file(), 7));
    EXPECT_THAT([&] { read_only_process(box_.path() / "p.blobs"); },
                testing::ThrowsMessage<std::runtime_error>(AllOf(HasSubstr("p.blobs"), HasSubstr("format 7"))));
}

TEST_F(Damage, BlobsAndStacksAboveTheLimitsAreRefused) {
    const std::string file = finished_file();
    EXPECT_THAT(read_bytes(with_header(file, format::kVersion, UINT32_MAX)).warnings,
                ElementsAre(HasSubstr("limit of 4 MiB")));

    const std::string deep = blob_of(BlobKind::samples, [](format::Message& message) {
        using enum format::SamplesField;
        message.number(table, 1);
        for (const auto field : {node_parent, node_module, node_offset})
            message.column(field, 5000, [](size_t) { return 1; });
    });
    EXPECT_THAT(read_bytes(file + deep).warnings, ElementsAre(HasSubstr("limit of 4,096 frames")));
}

TEST_F(Damage, ACutThatTheLiveFileCannotMakeUpForWarns) {
    const std::string blobs = box_.read("p.blobs") + blob_of(BlobKind::regions, [](format::Message&) {});
    EXPECT_THAT(read_bytes(blobs.substr(0, blobs.size() - 1), box_.read("p.live")).warnings,
                ElementsAre(HasSubstr("p.blobs is cut short")));
}

TEST_F(Damage, ATableThatWasNotUsedAgainAfterAFailedExecIsNone) {
    const std::string live = box_.read("p.live");
    process_.set_thread(1, {.serial = 1});
    process_.add(1, {{format::Frame::of(1, 8)}});
    process_.flush(1);
    EXPECT_THAT(read_bytes(box_.read("p.blobs"), live).warnings, ElementsAre(HasSubstr("p.live is damaged")));
    const std::string resumed = blob_of(BlobKind::resumed, [](format::Message&) {});
    EXPECT_THAT(read_bytes(finished_file() + resumed, live).warnings, ElementsAre());
}

TEST(UnfinishedProcess, OnANetworkFileSystemSaysWhatAKillCanHaveLost) {
    const Sandbox box;
    const MadeUpProcess process(box.path() / "p.blobs", {.flush_age = 2e9});
    EXPECT_THAT(read_bytes(box.read("p.blobs")).warnings, ElementsAre(HasSubstr("up to 2 s")));
}

}  // namespace
}  // namespace strobo::test
