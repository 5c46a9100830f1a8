// Programs whose every message is known.

#include "tests/end_to_end/messages/jobs.h"

namespace strobo::test {
namespace {

// clang-format off
const AmountsByCall kKnownAmounts = {
    {"ring Sendrecv", {3, 240, 240}}, {"ring Sendrecv_replace", {3, 24, 24}},
    {"nobody Send", {3}}, {"nobody Recv", {3}}, {"nobody Irecv", {6}}, {"nobody Cancel", {3}}, {"nobody Waitall", {3}},
    {"modes Send", {1}}, {"modes Ssend", {1, 8}}, {"modes Bsend", {1, 12}}, {"modes Recv", {1}}, {"modes Mprobe", {2}},
    {"modes Mrecv", {1, 0, 8}}, {"modes Imrecv", {1}}, {"modes Wait", {1, 0, 12}},
    {"send_and_receive Bsend", {21, 4836}}, {"receive Recv", {21, 0, 4836}},
    {"post Irecv", {1920}}, {"post Isend", {1920, 38400}},
    {"completions Wait", {480, 0, 4800}},      {"completions Test", {kAny, 0, 4800}},
    {"completions Waitall", {6, 0, 4800}},     {"completions Testall", {kAny, 0, 4800}},
    {"completions Waitany", {486, 0, 4800}},   {"completions Testany", {kAny, 0, 4800}},
    {"completions Waitsome", {kAny, 0, 4800}}, {"completions Testsome", {kAny, 0, 4800}},
    {"persistent Recv_init", {3}}, {"persistent Send_init", {3}}, {"persistent Startall", {9, 216}},
    {"persistent Waitall", {12, 0, 216}}, {"persistent Request_free", {6}},
    {"buffered Bsend_init", {3}}, {"buffered Start", {9, 147456}}, {"buffered Wait", {9}},
    {"buffered Request_free", {3}}, {"buffered Recv", {9, 0, 147456}},
    {"freed_receive Irecv", {3}}, {"freed_receive Send", {3, 84}}, {"freed_receive Request_get_status", {kAny}},
    {"freed_receive Request_free", {3, 0, 84}},
    {"datatypes Irecv", {9}}, {"datatypes Isend", {9, 144}}, {"datatypes Waitall", {9, 0, 144}},
    {"communicators Comm_split", {6}}, {"communicators Send", {2, 16}}, {"communicators Recv", {2, 0, 16}},
    {"communicators Comm_free", {6}},
    {"two_sides Comm_split", {3}}, {"two_sides Intercomm_create", {3}}, {"two_sides Comm_free", {6}},
    {"two_sides Send", {1, 4}}, {"two_sides Recv", {1, 0, 4}}, {"two_sides Bcast", {3, 8, 8}},
    {"two_sides Gather", {3, 24, 24}}, {"two_sides Allgather", {3, 64, 64}}, {"two_sides Allreduce", {3, 60, 60}},
    {"two_sides Reduce_scatter_block", {3, 72, 72}},
    {"rooted Bcast", {3, 40, 40}}, {"rooted Reduce", {3, 48, 48}}, {"rooted Gather", {3, 16, 16}},
    {"rooted Scatter", {3, 24, 24}}, {"rooted Gatherv", {3, 16, 16}}, {"rooted Scatterv", {3, 16, 16}},
    {"among_all Barrier", {3}}, {"among_all Allreduce", {3, 24, 24}}, {"among_all Allgather", {3, 72, 72}},
    {"among_all Allgatherv", {3, 48, 48}}, {"among_all Alltoall", {3, 96, 96}}, {"among_all Alltoallv", {3, 48, 48}},
    {"among_all Alltoallw", {3, 22, 22}}, {"among_all Reduce_scatter", {3, 48, 48}},
    {"among_all Reduce_scatter_block", {3, 120, 120}}, {"among_all Scan", {3, 48, 48}},
    {"among_all Exscan", {3, 56, 56}},
    {"in_place Allreduce", {3, 24, 24}}, {"in_place Allgather", {3, 72, 72}}, {"in_place Allgatherv", {3, 48, 48}},
    {"in_place Alltoallv", {3, 72, 72}},
    {"immediate Ibarrier", {3}}, {"immediate Ibcast", {3, 40, 40}}, {"immediate Iallreduce", {3, 24, 24}},
    {"immediate Iallgatherv", {3, 48, 48}}, {"immediate Waitall", {3}},
    {"neighbours Cart_create", {3}}, {"neighbours Graph_create", {3}}, {"neighbours Dist_graph_create_adjacent", {3}},
    {"neighbours Neighbor_alltoallv", {3, 24, 24}}, {"neighbours Neighbor_allgather", {3, 160, 160}},
    {"neighbours Ineighbor_alltoallw", {3, 48, 48}}, {"neighbours Wait", {3}},
    {"one_sided Comm_split", {3}}, {"one_sided Win_allocate", {3}}, {"one_sided Win_lock_all", {3}},
    {"one_sided Put", {2, 4}}, {"one_sided Get", {1, 0, 8}}, {"one_sided Accumulate", {1, 12}},
    {"one_sided Get_accumulate", {1, 16, 16}}, {"one_sided Fetch_and_op", {1, 0, 4}},
    {"one_sided Compare_and_swap", {1, 8, 4}}, {"one_sided Rget_accumulate", {1, 0, 20}}, {"one_sided Wait", {1}},
    {"one_sided Win_unlock_all", {3}}, {"one_sided Win_free", {3}},
    {"errors Comm_dup", {3}}, {"errors Send", {6}}, {"errors Bcast", {3}}, {"errors Irecv", {6}},
    {"errors Ssend", {6, 60}}, {"errors Waitall", {3, 0, 36}},
    {"file File_open", {3, kMissing, kMissing}}, {"file File_write_at_all", {3, kMissing, kMissing}},
    {"file File_close", {3, kMissing, kMissing}},
};

const AmountsByCall kAmountsOfMpi4 = {
    {"fourth_version Allgatherv_c", {3, 48, 48}}, {"fourth_version Bcast_init", {3}},
    {"fourth_version Start", {6, 80, 80}}, {"fourth_version Wait", {9}}, {"fourth_version Request_free", {9}},
    {"fourth_version Psend_init", {3}}, {"fourth_version Precv_init", {3}}, {"fourth_version Startall", {3, 72, 72}},
    {"fourth_version Pready_range", {3}}, {"fourth_version Waitall", {3}}, {"fourth_version Isendrecv", {3, 48}},
};

const std::map<std::string, BytesByPair> kKnownPairs = {
    {"ring", {{"0 to 1", 48}, {"1 to 2", 88}, {"2 to 0", 128}}},
    {"persistent", {{"0 to 1", 72}, {"1 to 2", 72}, {"2 to 0", 72}}},
    {"communicators", {{"2 to 1", 4}, {"0 to 1", 12}}},
    {"two_sides", {{"0 to 1", 16}, {"0 to 2", 20}, {"1 to 0", 28}, {"2 to 0", 36}}},
    {"rooted", {{"0 to 1", 36}, {"2 to 1", 44}, {"1 to 0", 36}, {"1 to 2", 44}}},
    {"in_place", {{"0 to 1", 24}, {"0 to 2", 28}, {"1 to 0", 28}, {"1 to 2", 36}, {"2 to 0", 36}, {"2 to 1", 40}}},
    {"neighbours", {{"0 to 1", 64}, {"0 to 2", 40}, {"1 to 0", 44}, {"1 to 2", 24}, {"2 to 0", 56}, {"2 to 1", 4}}},
    {"one_sided", {{"0 to 2", 40}, {"2 to 0", 52}}},
};
// clang-format on

class KnownMessages : public MessageJobs {
protected:
    void expect_known_amounts(bool has_mpi_4) const {
        box.output_of("strobo pack p -o p.strobo");
        AmountsByCall expected = kKnownAmounts;
        if (has_mpi_4) expected.insert(kAmountsOfMpi4.begin(), kAmountsOfMpi4.end());
        AmountsByCall found = amounts("p.strobo");
        for (const auto& [call, known] : expected) {
            EXPECT_EQ(found[call], known) << call;
            found.erase(call);
        }
        EXPECT_EQ(found, AmountsByCall{});
        for (const auto& [function, known] : kKnownPairs)
            EXPECT_EQ(pairs("p.strobo --function " + function), known) << function;
    }
};

TEST_F(KnownMessages, AreExactWithOpenMpi) {
    build("mpicc.openmpi", program("known_messages.c") + " -o app");
    // ROMIO is the one that makes PMPI calls of its own.
    EXPECT_EQ(launch("strobo run --messages -o p mpirun.openmpi --mca io romio321 -n 3 ./app").out, "ok\n");
    expect_known_amounts(false);

    const Json sizes = box.report("p.strobo --by message-size --function ring");
    std::map<std::string, std::vector<int64_t>> found;
    for (const Json& row : sizes["rows"]) {
        EXPECT_EQ(row["caller"], "ring");
        found[row["name"]] = {row["min_bytes"], row["sends"], row["sent_bytes"], row["receives"],
                              row["received_bytes"]};
    }
    EXPECT_EQ(found, (decltype(found){{"8 B to 15 B", {8, 3, 24, 3, 24}},
                                      {"32 B to 63 B", {32, 1, 40, 1, 40}},
                                      {"64 B to 127 B", {64, 2, 200, 2, 200}}}));
    const Json of_one_caller = box.report("p.strobo --by message-size --function one_caller");
    EXPECT_EQ(row_named(of_one_caller, "4 B to 7 B")["receives"], 9);
    EXPECT_EQ(row_named(of_one_caller, "256 B to 511 B")["receives"], 9);
    // Each message of a call that completes many has its own size.
    EXPECT_EQ(row_named(box.report("p.strobo --by message-size --function completions"), "16 B to 31 B")["receives"],
              1920);
    EXPECT_THAT(box.output_of("strobo report p --by message-size"), testing::ContainsRegex("16 KiB to <32 KiB +9 "));
    EXPECT_THAT(box.output_of("strobo report p --by rank-pair --function in_place"),
                testing::AllOf(testing::ContainsRegex("2 +1 +40 B"), HasSubstr("24 B more had no one receiver")));
    EXPECT_THAT(box.output_of("strobo report p --by mpi-call --function post"),
                testing::ContainsRegex("1,920 +37.5 KiB +20 B .*MPI_Isend +post"));
    EXPECT_EQ(row_named(box.report("p -e sent"), "ring")["total_events"]["sent_bytes"], 264);
}

TEST_F(KnownMessages, AreExactWithMpichAndManyThreadsAllowed) {
    build("mpicc.mpich", program("known_messages.c") + " -o app");
    EXPECT_EQ(launch(kMpichFamily.launcher + " -n 3 strobo run --messages -o p ./app multiple").out, "ok\n");
    expect_known_amounts(true);
    EXPECT_THAT(box.output_of("strobo report p.strobo"), HasSubstr("what MPI_Isendrecv received"));
}

TEST_F(KnownMessages, AreExactWithOpenMpi5) {
    if (const std::string reason = why_no_open_mpi_5(); !reason.empty()) GTEST_SKIP() << reason;
    // It keeps the ABI of version 4.
    build("mpicc.openmpi", program("known_messages.c") + " -o app");
    // It is installed without UCC, which it is linked to but doesn't use here. Debian has the others that it lacks.
    const std::string libraries = shell_word(open_mpi_5() / "../lib");
    launch("nm -Du " + libraries +
           "/libmpi.so | grep -o ' ucc_.*' | sed 's/.*/void&(void) {}/' | cc -shared -xc - -o libucc.so.1");
    const Outcome outcome =
        with_open_mpi_5(fmt::format("OMPI_MCA_btl=self,sm OMPI_MCA_osc=^ucx "
                                    "strobo run --messages -o p mpirun -x LD_LIBRARY_PATH={}:$PWD -n 3 ./app multiple",
                                    libraries));
    EXPECT_EQ(outcome.out, "ok\n");
    expect_known_amounts(false);
}

TEST_P(MessagesOfEachMpi, AreExactThroughEachFortranBinding) {
    build("mpif90." + mpi.name, program("three_bindings.f90") + " -o app");
    launch("strobo run --messages -o p " + mpi.launcher + " -n 2 ./app");
    AmountsByCall expected;
    for (const std::string caller : {"with_header_ ", "with_module_ ", "with_f08_ "}) {
        expected.insert({{caller + "Irecv", {2}},
                         {caller + "Send", {2, 160}},
                         {caller + "Wait", {2, 0, 160}},
                         {caller + "Allgather", {2, 48, 48}},
                         {caller + "Barrier", {2}}});
    }
    EXPECT_EQ(amounts(), expected);
}

TEST_P(MessagesOfEachMpi, AreExactWhereThreadsReuseEachOthersHandles) {
    build("mpicc." + mpi.name, program("threads.c") + " -o app");
    launch(mpi.launcher + " -n 1 strobo run --messages -o p ./app");
    EXPECT_EQ(amounts(), (AmountsByCall{{"exchange Irecv", {80'000}},
                                        {"exchange Issend", {80'000, 800'000}},
                                        {"exchange Wait", {160'000, 0, 800'000}}}));
}

INSTANTIATE_TEST_SUITE_P(, MessagesOfEachMpi, testing::Values(kOpenMpiFamily, kMpichFamily),
                         testing::PrintToStringParamName());

TEST_F(MessageJobs, OfMpi4pyAreExact) {
    launch("strobo run --messages -o p mpirun.openmpi -n 2 /usr/bin/python3 " + program("exchange.py"));
    EXPECT_EQ(
        amounts("p", false),
        (AmountsByCall{{"Irecv", {10}}, {"Send", {10, 240}}, {"Wait", {10, 0, 240}}, {"Bcast", {2, 1000, 1000}}}));
    EXPECT_EQ(pairs("p"), (BytesByPair{{"0 to 1", 1120}, {"1 to 0", 120}}));
    EXPECT_EQ(row_named(box.report("p --by mpi-call"), "MPI_Send")["caller"], "<module>");
}

TEST_F(MessageJobs, OfLammpsHaveAsManyBytesSentAsReceivedAndNoSmallMessages) {
    launch("strobo run --messages -o p mpirun.openmpi -n 2 lmp -log none -var steps 60 -in " +
           launch_file("liquid.lmp"));
    int64_t sent = 0;
    int64_t received = 0;
    for (const auto& [call, sum] : amounts("p", false)) sent += sum.sent, received += sum.received;
    EXPECT_GT(sent, 10'000'000);
    EXPECT_EQ(sent, received);
    const Json report = box.report("p");
    for (const Json& finding : report["findings"]) EXPECT_NE(finding["cause"], "small-messages");
}

TEST_F(MessageJobs, OfALargeJobAreGroupedByNeighbouringRanks) {
    build("cc", "-shared -fPIC -DRANKS=1001 " + program("model_mpi.c") + " -o libmpi.so");
    build("cc", program("uses_model.c") + " -L. -lmpi -Wl,-rpath,$PWD -o app");
    launch("PMI_RANK=5 PMI_SIZE=1001 strobo run --messages -o p ./app");
    EXPECT_EQ(amounts(), (AmountsByCall{{"main Send", {3, int64_t{9} << 30}}, {"main Bcast", {1, 4000}}}));
    const BytesByPair found = pairs("p");
    EXPECT_EQ(found.size(), 126U);
    EXPECT_EQ(found.at("0-7 to 0-7"), 28);
    EXPECT_EQ(found.at("0-7 to 8-15"), 32);
    EXPECT_EQ(found.at("0-7 to 992-999"), (int64_t{9} << 30) + 32);
    EXPECT_EQ(found.at("0-7 to 1000"), 4);
    EXPECT_THAT(box.run("strobo report p --by rank-pair --function main").err, HasSubstr("without stacks"));
}

}  // namespace
}  // namespace strobo::test
