// The wrappers beside other tools, with other libraries, and with no MPI at all.

#include "tests/end_to_end/messages/jobs.h"

namespace strobo::test {
namespace {

/// What reduces.c does on two ranks. Debian's Open MPI has no calls for large counts.
AmountsByCall reductions_with(const MpiFamily& mpi) {
    AmountsByCall known{{"Allreduce", {20, 80, 80}}};
    if (mpi.name == "mpich") known["Allreduce_c"] = {2, 8, 8};
    return known;
}

TEST_P(MessagesOfEachMpi, AreCountedOnceWhereverAPmpiToolIs) {
    const std::string compiler = "mpicc." + mpi.name;
    build(compiler, "-shared -fPIC " + launch_file("pmpi_tool.c") + " -o libtool.so");
    build(compiler, "-shared -fPIC " + program("forwarding_tool.c") + " -o libforwarding.so");
    build(compiler, program("reduces.c") + " -o plain");
    build(compiler, program("reduces.c") + " " + launch_file("pmpi_tool.c") + " -o inside");
    build(compiler, program("reduces.c") + " -L. -ltool -Wl,-rpath,$PWD -o linked");
    for (const std::string command : {"strobo run --messages -o p ./inside", "strobo run --messages -o p ./linked",
                                      "env LD_PRELOAD=./libforwarding.so strobo run --messages -o p ./plain"}) {
        EXPECT_EQ(launch("rm -rf p; " + mpi.launcher + " -n 2 " + command).out,
                  "tool saw 10 reductions and 0 controls\n")
            << command;
        EXPECT_EQ(amounts("p --function main", false), reductions_with(mpi)) << command;
    }
}

TEST_P(MessagesOfEachMpi, OfAPluginReachItsOwnLibraryAndFoolNoWeakReference) {
    build("cc", program("loads_plugin.c") + " -ldl -o host");
    build("mpicc." + mpi.name, "-shared -fPIC -Wl,-z,now " + program("reduces.c") + " -o real.so");
    // This one has stubs of its own, which must get its calls although a real library is there by then.
    build("cc", "-shared -fPIC " + program("uses_model.c") + " " + program("model_mpi.c") + " -o serial.so");
    for (const std::string option : {"", "--memory"}) {
        box.output_of("rm -rf p");
        launch(mpi.launcher + " -n 2 strobo run --messages " + option + " -o p ./host ./real.so ./serial.so");
        const AmountsByCall found = amounts("p", false);
        for (const auto& [call, known] : reductions_with(mpi)) EXPECT_EQ(found.at(call), known) << option;
        EXPECT_EQ(found.at("Send"), (Amounts{6, kMissing, kMissing})) << option;
    }
}

TEST_F(MessageJobs, AfterAnErrorHandlerHasThrownAreStillCounted) {
    build("mpicxx.mpich", program("throws.cpp") + " -o app");
    launch("strobo run --messages -o p " + kMpichFamily.launcher + " -n 1 ./app");
    EXPECT_EQ(amounts(), (AmountsByCall{{"descend Barrier", {2}}}));
}

TEST_F(MessageJobs, OfAnUnknownLibraryAreCountedWithoutBytesAndWithANote) {
    build("cc", "-shared -fPIC " + program("model_mpi.c") + " -o libother.so");
    build("cc", program("uses_model.c") + " -L. -lother -Wl,-rpath,$PWD -o app");
    launch("strobo run --messages -o p ./app");
    EXPECT_EQ(amounts(),
              (AmountsByCall{{"main Send", {3, kMissing, kMissing}}, {"main Bcast", {1, kMissing, kMissing}}}));
    EXPECT_THAT(box.output_of("strobo report p"), HasSubstr("not recognised"));
    EXPECT_THAT(box.output_of("strobo report p --by message-size"), HasSubstr("only the counts"));
}

TEST_F(MessageJobs, FoolNoProgramThatLooksForMpi) {
    build("cc", program("probes_for_mpi.c") + " -ldl -o app");
    build("cc", "-shared -fPIC " + program("probes_for_mpi.c") + " -o probe.so");
    build("cc", program("loads_plugin.c") + " -ldl -o host");
    EXPECT_EQ(launch("strobo run --messages -o p ./app; strobo run --messages -o p ./host ./probe.so").out, "");
    EXPECT_THAT(box.output_of("strobo report p --by rank-pair"), HasSubstr("No messages were counted"));
}

TEST_F(MessageJobs, HaveNoFiguresWithoutTheOption) {
    build("mpicc.openmpi", program("reduces.c") + " -o app");
    launch("strobo run -r 1000 -o p mpirun.openmpi -n 2 ./app");
    const Json row = row_named(box.report("p --by mpi-call"), "MPI_Init");
    EXPECT_TRUE(row.at("calls").is_null() && row.at("bytes").is_null()) << row;
}

TEST_F(MessageJobs, HaveALibraryThatNeedsOnlyLibc) {
    const std::string library = shell_word(build_dir() / "lib/libstrobo-messages.so");
    EXPECT_EQ(box.output_of("readelf -d " + library + " | grep NEEDED | grep -vE 'libc\\.so|libdl\\.so' || true"), "");
    EXPECT_EQ(box.output_of("nm -D --defined-only " + library + " | grep -oP ' \\w \\K(?!P?MPI_).*'"),
              "strobo_prepare_for_messages_v1\nstrobo_start_messages_v1\n");
}

}  // namespace
}  // namespace strobo::test
