#include <zstd.h>

#include "offline/archive/chunks.h"
#include "tests/end_to_end/reader/reading.h"
#include "tests/support/made_up_job.h"

namespace strobo::test {
namespace {

using testing::HasSubstr;

/// An archive keeps each address's costs apart, so its sums are taken in another order and may round differently.
void expect_same_but_for_rounding(const std::string& actual_text, const std::string& expected_text) {
    const nlohmann::json actual = nlohmann::json::parse(actual_text).flatten();
    const nlohmann::json expected = nlohmann::json::parse(expected_text).flatten();
    EXPECT_EQ(actual.size(), expected.size());
    for (const auto& item : expected.items()) {
        if (item.value().is_number_float()) {
            const double figure = item.value();
            EXPECT_NEAR(actual.at(item.key()), figure, 1e-12 * (1 + std::abs(figure))) << item.key();
        } else {
            EXPECT_EQ(actual.at(item.key()), item.value()) << item.key();
        }
    }
}

TEST_F(Reading, AnArchiveReportsAsItsDirectoryDidWithoutBinariesOrSources) {
    sh("cp $src/rebuilt.c app.c; gcc -O2 -g -DNAME=work app.c -o app; strobo run -r 250 -o p -- ./app");
    const std::string views =
        "for view in '--by function' '--by line' --tree '--source work' '--by thread'; do "
        "strobo report $profile $view --format json; done | jq --slurp .";
    const std::string expected = sh("profile=p; " + views);
    EXPECT_THAT(expected, HasSubstr("DEFINE_BURNER(NAME)"));
    expect_same_but_for_rounding(sh("strobo pack p -o p.strobo; rm -r p app app.c; profile=p.strobo; " + views),
                                 expected);
}

TEST_F(Reading, SourceThatChangedAfterTheBuildIsNotShown) {
    sh("cp $src/rebuilt.c app.c; gcc -O2 -g -DNAME=work app.c -o app; strobo run -r 250 -o p -- ./app; "
       "sed -i 's/DEFINE_BURNER/edited/' app.c");
    EXPECT_THAT(box_.run("strobo report p --source work").out, testing::Not(HasSubstr("edited")));
}

TEST_F(Reading, MergeWritesTheBytesThatPackDoesOnAnyNumberOfRanks) {
    if (!std::filesystem::exists(build_dir() / "bin/strobo-merge")) GTEST_SKIP() << "built without MPI";
    sh("cp $src/rebuilt.c app.c; for name in one two; do gcc -O2 -g -DNAME=$name app.c -o $name; done; "
       "strobo run -r 250 -o p -- sh -c './one; ./two; exec ./one'; strobo pack p -o packed");
    // There are more ranks than files.
    for (const int ranks : {1, 3, 7}) {
        sh(kLocalMpi +
           fmt::format("{} -n {} strobo-merge p -o merged; cmp packed merged; rm merged", STROBO_MPIEXEC, ranks));
    }
    // Each rank has hosts of its own. They append to the file, or send their chunks to rank 0 if it writes to a pipe.
    const MadeUpJob job(box_.path() / "hosts", 1, 8, 100);
    sh(kLocalMpi +
       fmt::format("strobo pack hosts -o packed; {0} -n 3 strobo-merge hosts -o merged; cmp packed merged; "
                   "mkfifo pipe; timeout 100 cmp packed pipe & {0} -n 3 strobo-merge hosts -o pipe; wait $!",
                   STROBO_MPIEXEC));
    const Outcome refusal = box_.run(kLocalMpi + fmt::format("{} -n 2 strobo-merge . -o merged", STROBO_MPIEXEC));
    EXPECT_NE(refusal.status, 0);
    EXPECT_THAT(refusal.err, HasSubstr("is not a profile"));
}

TEST_F(Reading, AnArchiveCanBePipedAndPackedAgainAndADamagedOneNamesItsLostRank) {
    const MadeUpJob job(box_.path() / "p", 1, 4, 1000);
    const std::string expected = sh("strobo pack p -o p.strobo; strobo report p.strobo --rank 1");
    EXPECT_EQ(sh("cat p.strobo | strobo report /dev/stdin --rank 1"), expected);
    EXPECT_EQ(sh("strobo pack p.strobo -o again.strobo; strobo report again.strobo --rank 1"), expected);

    const std::string intact = box_.read("p.strobo");
    box_.write("cut.strobo", intact.substr(0, intact.size() * 2 / 3));
    const nlohmann::json report = box_.report("cut.strobo");
    EXPECT_EQ(report.at("totals").at("ranks"), 3);
    EXPECT_THAT(report.at("warnings").dump(), HasSubstr("cut.strobo is damaged or cut short: 1 of its 4 processes"));
    EXPECT_EQ(report.at("run").at("missing_ranks"), nlohmann::json{3});
}

TEST_F(Reading, WhatIsNoProfileIsRefusedWithWhatWasExpected) {
    sh("mkdir -p empty foreign/00 died/run-1/00; echo text | tee foreign/00/notes >file; touch "
       "died/run-1/00/rank0.blobs");
    for (const auto& [path, cause] :
         std::map<std::string, std::string>{{"empty", "expected a directory that 'strobo run' wrote"},
                                            {"foreign", "expected a directory"},
                                            {"file", "or an archive"},
                                            {"absent", "No such file"},
                                            {"died", "rank0.blobs is empty"}}) {
        const Outcome outcome = box_.run("strobo pack -o out " + path);
        EXPECT_EQ(outcome.status, 2);
        EXPECT_THAT(outcome.err, testing::AllOf(HasSubstr(path), HasSubstr(cause)));
        EXPECT_FALSE(std::filesystem::exists(box_.path() / "out"));
    }
}

TEST_F(Reading, PackRefusesItsOutputBeforeItReadsAnything) {
    EXPECT_THAT(box_.run("strobo pack absent -o no/folder").err, HasSubstr("can't write 'no/folder': No such file"));
}

/// A zstd frame of `size` zero bytes that takes four bytes for each 128 KiB.
std::string frame_of_zeros(uint64_t size) {
    constexpr uint32_t kBlock = 128 * 1024;
    constexpr uint32_t kRepeatedByteBlock = kBlock << 3 | 2;
    std::string frame("\x28\xb5\x2f\xfd\xc4\x38");
    frame.append(reinterpret_cast<const char*>(&size), sizeof size);
    for (; size > 0; size -= kBlock) frame.append(reinterpret_cast<const char*>(&kRepeatedByteBlock), 4);
    return frame;
}

TEST_F(Reading, InputAboveTheLimitsIsRefusedQuicklyUnderAMemoryCap) {
    const auto report_of = [&](const std::string& path) { return box_.run("ulimit -v 400000; strobo report " + path); };
    sh("strobo run -o p -- true; strobo pack p -o p.strobo");
    const auto archive_of = [&](const std::string& summary) {
        archive::ChunkHeader chunk{.kind = archive::ChunkKind::summary, .stored_size = summary.size()};
        chunk.check = chunk.expected_check();
        return archive::archive_header() + std::string(reinterpret_cast<const char*>(&chunk), sizeof chunk) + summary;
    };

    box_.write("large.strobo", archive_of(frame_of_zeros(uint64_t{17} << 30)));
    EXPECT_THAT(report_of("large.strobo").err, HasSubstr("large.strobo: it is above the limit of 16 GiB"));

    // The run's name, which comes first, claims to have a terabyte.
    std::string claim(10, '\0');
    claim.append("\0\0\0\0\0\1\0\0", 8);
    std::string frame(100, '\0');
    const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
    ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
    frame.resize(ZSTD_compress2(context.get(), frame.data(), frame.size(), claim.data(), claim.size()));
    box_.write("claim.strobo", archive_of(frame));
    EXPECT_THAT(report_of("claim.strobo").err, HasSubstr("longer than an archive can be"));

    const std::string bomb = frame_of_zeros(uint64_t{8} << 30);
    format::BlobHeader blob{format::BlobHeader::kMagic, 1, format::BlobKind::samples,
                            static_cast<uint32_t>(bomb.size())};
    blob.check = blob.expected_check();
    box_.write("bomb", std::string(reinterpret_cast<const char*>(&blob), sizeof blob) + bomb);
    sh("cat bomb >>$(ls p/run-*/*/*.blobs)");
    const Outcome outcome = report_of("p");
    EXPECT_EQ(outcome.status, 0);
    EXPECT_THAT(outcome.out, testing::AllOf(HasSubstr(".blobs is damaged"), HasSubstr("limit of 4 MiB")));
}

TEST_F(Reading, MoreModulesThanDescriptorsAreAllNamed) {
    sh("gcc -O2 -shared -fPIC $src/library.c -o library.so");
    const uint64_t address = std::stoull(sh("nm library.so | grep ' before$'"), nullptr, 16);
    const std::string hex = sh("readelf -n library.so | sed -n 's/.*Build ID: //p'");
    std::string build_id;
    for (size_t i = 0; i + 2 < hex.size(); i += 2)
        build_id += static_cast<char>(std::stoi(hex.substr(i, 2), nullptr, 16));
    // In one process, and then one in each of many.
    constexpr uint32_t kModules = 600;
    for (uint32_t pid = 0; pid <= kModules; ++pid) {
        MadeUpProcess process(box_.path() / fmt::format("p/run-1/00/{}.blobs", pid), {.pid = static_cast<int>(pid)});
        process.set_thread(0, {});
        for (uint32_t id = 1; id <= (pid == 0 ? kModules : 1); ++id) {
            const auto path = box_.path() / fmt::format("copy{}-{}.so", pid, id);
            std::filesystem::create_hard_link(box_.path() / "library.so", path);
            process.add_modules({{id, path, build_id}});
            process.add(0, {{format::Frame::of(id, address)}});
        }
        process.end({});
    }
    const auto report = nlohmann::json::parse(sh("ulimit -n 512; strobo report p --format json"));
    EXPECT_NEAR(self_seconds(report, "before"), 2 * kModules * 0.001, 1e-6);
}

}  // namespace
}  // namespace strobo::test
