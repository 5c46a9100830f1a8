#include <fmt/core.h>

#include <sstream>

#include "tests/end_to_end/files/file_rows.h"
#include "tests/end_to_end/launch/local_jobs.h"

namespace strobo::test {
namespace {

using FileStreams = FileRows;

std::string source_of(const std::string& name) { return shell_word(source_dir() / "tests/programs/files" / name); }

TEST_F(FileStreams, BytesAreTheKernelsAndSoIsEveryCountThatIsGiven) {
    const std::string bare = sandbox.output_of("stream_io mixed");
    std::istringstream truth(bare), profiled(profile("stream_io mixed"));
    int files = 0;
    for (std::string line; std::getline(truth, line); ++files) {
        std::string name, ours;
        int64_t reads = 0, read = 0, writes = 0, written = 0, checksum = 0;
        std::istringstream(line) >> name >> reads >> read >> writes >> written >> checksum;
        SCOPED_TRACE(name);
        std::getline(profiled, ours);
        EXPECT_THAT(ours, testing::EndsWith(fmt::format(" {}", checksum)));
        const Json found = row(name);
        EXPECT_EQ(found["read_bytes"], read);
        EXPECT_EQ(found["written_bytes"], written);
        EXPECT_THAT(found["reads"], testing::AnyOf(Json(), Json(reads)));
        EXPECT_THAT(found["writes"], testing::AnyOf(Json(), Json(writes)));
    }
    EXPECT_GT(files, 50);
    // A stream with the usual buffer has its writes counted.
    for (const char* name : {"print-0-1", "inline-putc-0-1", "big-write-0-1", "flush-0-1", "output-0-2"})
        EXPECT_TRUE(row(name)["writes"].is_number()) << name;
}

TEST_F(FileStreams, PrintfKeepsItsOwnFrameInTheStacks) {
    profile("stream_io prints");
    const Json functions = sandbox.report("p");
    double in_fprintf = 0;
    for (const Json& one : functions["rows"]) {
        if (one["name"].get<std::string>().ends_with("fprintf") &&
            one["name"].get<std::string>().find('v') == std::string::npos)
            in_fprintf += one["total_seconds"].get<double>();
    }
    EXPECT_GT(in_fprintf, 0.1);
    EXPECT_GT(row("/dev/null")["self_seconds"], 0.1);
}

TEST_F(FileStreams, ThreadsShareAStreamAndACancelledOneLetsItGo) {
    profile("stream_io threads");
    EXPECT_EQ(row("shared")["written_bytes"], 4 * 20'000 * 10);
}

TEST_F(FileStreams, WhatExitFlushesIsCountedAndWhatIsDroppedIsNot) {
    profile("stream_io leaves >out");
    EXPECT_EQ(figures("left-open"), Json({0, 0, 1, 5}));
    EXPECT_EQ(figures("out"), Json({0, 0, 1, 3}));
    EXPECT_EQ(figures("printed"), Json({0, 0, 1, 4}));
    profile("stream_io leaves by-_exit >out");
    for (const Json& one : report["rows"]) EXPECT_EQ(one["written_bytes"], one["name"] == path_of("printed") ? 4 : 0);
}

TEST_F(FileStreams, FiguresThatTheBufferDoesNotTellAreMissing) {
    profile("stream_io unknowable");
    EXPECT_EQ(figures("wide"), Json({0, 0, nullptr, nullptr}));
    EXPECT_EQ(figures("sparse"), Json({nullptr, nullptr, 1, 5}));
    EXPECT_EQ(figures("/dev/full"), Json({0, 0, nullptr, nullptr}));
    EXPECT_EQ(row("[unattributed]")["written_bytes"], 2);
}

TEST_F(FileStreams, WordsAndRareWaysToFlushAreCounted) {
    profile("libc_calls measurable");
    EXPECT_EQ(row("words")["read_bytes"], 20'001);
    EXPECT_EQ(row("words")["written_bytes"], 20'001);
    EXPECT_EQ(figures("setvbuf"), Json({0, 0, 2, 7}));
    EXPECT_EQ(figures("setbuf"), Json({0, 0, 1, 2}));
    EXPECT_EQ(figures("setbuffer"), Json({0, 0, 1, 1}));
    EXPECT_EQ(figures("lines"), Json({0, 0, 1, 4}));
    EXPECT_EQ(figures("all"), Json({0, 0, 1, 5}));
    EXPECT_EQ(row("[unattributed]")["written_bytes"], 0);
    EXPECT_EQ(sandbox.output_of("cat dropped"), "");
}

TEST_F(FileStreams, FiguresOfEntriesThatLibcParsesOrPrintsAreMissing) {
    profile("libc_calls entries");
    EXPECT_EQ(figures("users"), Json({nullptr, nullptr, 1, 19}));
    EXPECT_EQ(figures("copy"), Json({0, 0, nullptr, nullptr}));
    EXPECT_EQ(figures("mounts"), Json({0, 0, 1, 3}));
}

TEST_F(FileStreams, AWriteThatMayNotHaveHappenedIsInNoFigure) {
    profile("getent passwd root >out");
    EXPECT_THAT(row("[unattributed]")["writes"], testing::AnyOf(Json(1), Json()));
    profile("/usr/bin/printf 'a\\nb\\n' >lines; strobo run -o p -- rev lines >out");
    report = sandbox.report("p --by file");
    EXPECT_EQ(row("[unattributed]")["writes"], 1);
}

TEST_F(FileStreams, FiguresOfFilesThatLibcComplainsToAreMissing) {
    const Json missing = {0, 0, nullptr, nullptr};
    for (const std::string how : {"error", "error closes", "warn", "psignal closes", "perror", "getopt", "silent"}) {
        SCOPED_TRACE(how);
        // perror goes around the stream if the file can be read too.
        profile("libc_calls " + how + " >out 2<>err");
        EXPECT_EQ(figures("out"), how.starts_with("error") ? missing : Json({0, 0, 1, 4}));
        EXPECT_EQ(figures("err"), how == "silent" ? Json({0, 0, 1, 2}) : missing);
    }
}

TEST_F(FileStreams, SoAreThoseOfAReassignedStderrAndOfHelp) {
    const Json missing = {0, 0, nullptr, nullptr};
    profile("libc_calls reassigned");
    EXPECT_EQ(figures("log"), missing);
    profile("libc_calls help >out");
    EXPECT_EQ(figures("help"), missing);
    EXPECT_EQ(figures("out"), missing);
}

TEST_F(FileStreams, LibcsCallsOnAnEventCounterAreCounted) {
    profile("libc_calls events");
    EXPECT_EQ(figures("[other descriptors]"), Json({2, 8, 2, 16}));
    EXPECT_EQ(row("[other descriptors]")["is_lower_bound"], false);
}

TEST_F(FileStreams, AFileNamedWithAStarIsNotAFolder) {
    profile("libc_calls silent >'*'");
    EXPECT_EQ(row("./*")["written_bytes"], 4);
    EXPECT_THAT(sandbox.output_of("strobo report p --by file"), testing::Not(testing::HasSubstr("too many files")));
}

TEST_F(FileStreams, ArgumentsReachLibcsPrintfOrALibrarysOwn) {
    EXPECT_EQ(profile("stream_io arguments"), "1 2 3 4 5 6 7 8.5 9.5 ten\n");
    const std::string with_library =
        "env LD_PRELOAD=\"$LD_PRELOAD \"" + test_program("own_stdio.so") + " stream_io arguments";
    const std::string bare = sandbox.output_of(with_library);
    EXPECT_THAT(bare, testing::EndsWith("directory\nown: 1 2 3 4 5 6 7 0.5\nown: 1 2 3 4 5 6 7 8.5 9.5 ten\n"));
    EXPECT_EQ(profile("sh -c " + shell_word(with_library)), bare);
}

TEST_F(FileStreams, AFileThatIsAlsoWrittenThroughASanitizersStdioHasNoFigures) {
    sandbox.write("both.c", R"(#include <stdio.h>
#include <unistd.h>
int main(void) {
    FILE* streams[] = {fopen("closed", "w"), fopen("left-open", "w")};
    for (int i = 0; i < 2; i++) fputs("1", streams[i]), fflush(streams[i]), write(fileno(streams[i]), "2", 1);
    return fclose(streams[0]);
})");
    sandbox.output_of("gcc -fsanitize=address both.c -o both");
    profile("./both");
    for (const char* name : {"closed", "left-open"}) EXPECT_EQ(figures(name), Json({0, 0, nullptr, nullptr})) << name;
}

TEST_F(FileStreams, CxxStreamsReachTheirFiles) {
    for (const std::string argument : {"", "unsynchronised"}) {
        profile("cxx_streams " + argument + " >out");
        EXPECT_EQ(row("lines")["writes"], 1000);
        EXPECT_EQ(row("lines")["written_bytes"], 10'000);
        EXPECT_EQ(row("lines")["read_bytes"], 10'000);
        EXPECT_EQ(row("out")["written_bytes"], 10'000);
    }
}

TEST_F(FileStreams, FortranUnitsReachTheirFiles) {
    sandbox.output_of("gfortran -o job " + source_of("fortran_units.f90"));
    profile("./job");
    EXPECT_EQ(row("formatted")["written_bytes"], 10'000);
    EXPECT_GE(row("unformatted")["written_bytes"], 80'008);
    EXPECT_EQ(row("[unattributed]")["written_bytes"], 0);
}

TEST_F(FileStreams, Hdf5ReachesItsFile) {
    sandbox.output_of("h5cc -shlib -o job " + source_of("hdf5_dataset.c"));
    profile("./job");
    EXPECT_GT(row("field.h5")["written_bytes"], 800'000);
    EXPECT_LT(row("field.h5")["written_bytes"], 810'000);
    EXPECT_EQ(row("[unattributed]")["written_bytes"], 0);
}

TEST_F(FileStreams, MpiIoReachesItsFile) {
    for (const std::string family : {"openmpi", "mpich"}) {
        sandbox.output_of(fmt::format("rm -rf p shared; mpicc.{} -o job {}", family, source_of("mpi_file.c")));
        sandbox.output_of(kLoopback + fmt::format("strobo run -o p -- mpirun.{} -n 2 ./job", family));
        report = sandbox.report("p --by file");
        EXPECT_EQ(row("shared")["written_bytes"], 600'000) << family;
    }
}

}  // namespace
}  // namespace strobo::test
