// Each of these stops a writer at a moment that a reader of a running job meets only by chance.

#include <gmock/gmock.h>
#include <sys/utsname.h>

#include "tests/support/sandbox.h"
#include "tests/unit/reader/random_work.h"

namespace strobo::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

/// A file that has other content once it has been read from that many times.
class ChangingFile : public std::stringbuf {
public:
    ChangingFile(const std::string& first, std::string later, int reads)
        : std::stringbuf(first), later_(std::move(later)), reads_(reads) {}

private:
    std::streamsize xsgetn(char* bytes, std::streamsize count) override {
        const std::streamsize got = std::stringbuf::xsgetn(bytes, count);
        if (--reads_ == 0) str(later_);
        return got;
    }

    std::string later_;
    int reads_;
};

class WriterInMidStep : public testing::Test, protected records::RecordingSink {
protected:
    WriterInMidStep() { add_sample(process_, 0); }

    static void add_sample(MadeUpProcess& process, uint32_t table) {
        process.set_thread(table, {.serial = table});
        process.add(table, {{format::Frame::of(1, 8)}});
    }

    void take(records::Recording recording) override { samples_ += samples_in(recording); }

    std::vector<std::string> warnings_with(std::streambuf& live, uint64_t earlier_size = UINT64_MAX,
                                           bool changing = false) {
        std::istringstream blobs(box_.read("p.blobs"));
        std::istream live_file(&live);
        samples_ = 0;
        return records::read_recordings({"p.blobs", blobs, &live_file, {}, earlier_size, [=] { return changing; }},
                                        *this)
            .warnings;
    }

    Sandbox box_;
    MadeUpProcess process_{box_.path() / "p.blobs", {.pid = 1}};
    uint64_t samples_ = 0;
};

TEST_F(WriterInMidStep, ATableThatIsMadeAndFlushedAfterTheLiveFileWasReadIsNotMissing) {
    const uint64_t earlier_size = box_.read("p.blobs").size();
    std::stringbuf live(box_.read("p.live"));
    add_sample(process_, 1);
    process_.flush(1);
    EXPECT_THAT(warnings_with(live, earlier_size), IsEmpty());
    EXPECT_EQ(samples_, 2U);
    EXPECT_THAT(warnings_with(live), ElementsAre(HasSubstr("p.live is damaged")));
}

TEST_F(WriterInMidStep, ATableThatLacksOnlyItsMagicIsRead) {
    std::stringbuf live(box_.read("p.live").replace(0, 4, 4, '\0'));
    EXPECT_THAT(warnings_with(live), IsEmpty());
    EXPECT_EQ(samples_, 1U);
}

TEST_F(WriterInMidStep, APlaceThatGoesToAnotherProcessIsNotReadAsAMixture) {
    process_.flush(0);
    add_sample(process_, 0);
    const std::string before = box_.read("p.live");
    process_.end({});
    MadeUpProcess next(box_.path() / "p.blobs", {.pid = 2});
    add_sample(next, 0);
    ChangingFile live(before, box_.read("p.live"), 1);
    EXPECT_THAT(warnings_with(live), IsEmpty());
    EXPECT_EQ(samples_, 3U);
}

TEST_F(WriterInMidStep, ABlobThatIsHalfWrittenIsCutOnlyIfTheFileStandsStill) {
    const std::string blob = blob_of(
        format::BlobKind::modules, [](format::Message&) {}, 1);
    box_.write("p.blobs", box_.read("p.blobs") + blob.substr(0, blob.size() - 1));
    std::stringbuf live(box_.read("p.live"));
    EXPECT_THAT(warnings_with(live, UINT64_MAX, true), IsEmpty());
    EXPECT_THAT(warnings_with(live), ElementsAre(HasSubstr("is cut short")));
}

TEST(ProcessWithoutALiveFile, IsNoLossWhileItRunsAndHasNoSampleYet) {
    const Sandbox box;
    utsname system{};
    uname(&system);
    const int64_t now = std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
    const auto warnings_of = [&](const char* name, int64_t start_time) {
        const MadeUpProcess process(box.path() / name,
                                    {.host = system.nodename, .pid = getpid(), .start_time = start_time});
        std::filesystem::last_write_time(box.path() / name,
                                         std::filesystem::file_time_type::clock::now() - std::chrono::hours(1));
        return records::read_recordings(box.path() / name).warnings;
    };
    EXPECT_THAT(warnings_of("running.blobs", now), IsEmpty());
    EXPECT_THAT(warnings_of("older.blobs", 1), ElementsAre(HasSubstr("without an end")));
}

}  // namespace
}  // namespace strobo::test
