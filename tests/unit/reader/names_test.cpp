#include <gtest/gtest.h>

#include <deque>
#include <random>

#include "offline/call_tree/call_tree.h"
#include "offline/call_tree/mpi_names.h"
#include "offline/symbols/jit_map.h"
#include "offline/symbols/names.h"

namespace strobo::test {
namespace {

using Examples = std::vector<std::pair<std::string, std::string>>;

TEST(Names, AreReadableInEveryLanguage) {
    for (const auto& [symbol, expected] : Examples{
             {"_ZN9LAMMPS_NS9PairLJCut7computeEii", "LAMMPS_NS::PairLJCut::compute"},
             {"_ZNK4Mesh4sizeEv.isra.0.cold", "Mesh::size"},
             {"_Z3sumIdESt4pairIT_iEPKS1_", "sum<double>"},
             {"_ZN4GridclEii", "Grid::operator()"},
             {"_ZlsIiER3OutS1_T_", "operator<< <int>"},
             {"_ZNK3BoxcvPKcEv", "Box::operator char const*"},
             {"_Znwm@@GLIBCXX_3.4", "operator new"},
             {"_ZN12_GLOBAL__N_14workIiEEvv", "(anonymous namespace)::work<int>"},
             {"_ZZ5solveiENKUldE_clEd", "solve(int)::{lambda(double)#1}::operator()"},
             {"_Z4nameB5cxx11v", "name"},
             {"_Z5applyPFviE", "apply"},
             {"_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write"},
             {"__solver_MOD_flux", "solver::flux"},
             {"__solver_MOD_flux.constprop.0", "solver::flux"},
             {"solver_mp_flux_", "solver::flux"},
             {"_QMsolverPflux", "solver::flux"},
             {"main._omp_fn.2", "main [OpenMP region 2]"},
             {"__solver_MOD_flux._omp_fn.0.cold", "solver::flux [OpenMP region 0]"},
             {"_ZN4Mesh5relaxEi._omp_fn.1", "Mesh::relax [OpenMP region 1]"},
             {"_Z5relaxv.omp_outlined.3", "relax [OpenMP region 3]"},
             {".omp_outlined..12", "[OpenMP region 12]"},
             {"main.(*Server).partition", "main.(*Server).partition"},
             {"main.clone", "main.clone"},
             {"main.part", "main.part"},
             {"_Znot_mangled", "_Znot_mangled"},
         }) {
        const symbols::ReadableName name = symbols::readable_name(symbol);
        EXPECT_EQ(name.function + name.region, expected);
    }
}

const Examples kRustNames{
    {"_RNvMCsdx3jSK6XUgV_4heatINtB2_4GridhKj4_E5firstB2_", "<heat::Grid<u8, 4>>::first"},
    {"_RNvXs_Csdx3jSK6XUgV_4heatINtB4_4GridaKj2_ENtNtNtCsgEmfK2I1SDS_4core3ops5arith3Neg3negB4_.llvm.123",
     "<heat::Grid<i8, 2> as core::ops::arith::Neg>::neg"},
    {"_RNCNvCsdx3jSK6XUgV_4heat4mains_0B3_", "heat::main::{closure#1}"},
    {"_RNvCsdx3jSK6XUgV_4heatu19gre__wna1l6986dfdsa", "heat::größe_変換"},
    {"_RINvCsdx3jSK6XUgV_4heat2ofAcj3_EB2_", "heat::of<[char; 3]>"},
    {"_RINvCsdx3jSK6XUgV_4heat4withKb1_Kce9_Kln5_EB2_", "heat::with<true, 'é', -5>"},
    {"_RINvCsdx3jSK6XUgV_4heat2ofFG_UKCQL0_SdPuERL0_eEB2_",
     "heat::of<for<'a> unsafe extern \"C\" fn(&'a mut [f64], *const ()) -> &'a str>"},
    {"_RINvCsdx3jSK6XUgV_4heat2ofDINtNtNtCsgEmfK2I1SDS_4core3ops8function2FnThEEp6OutputbNtNtBw_6marker4SendEL_EB2_",
     "heat::of<dyn core::ops::function::Fn<(u8,), Output = bool> + core::marker::Send>"},
    {"_ZN4heat28gr$uf6$$udf$e_$u5909$$u63db$17h626dc4610e6131b3E", "heat::größe_変換"},
    {"_ZN4heat4main28_$u7b$$u7b$closure$u7d$$u7d$17h11c99104038f15beE.42", "heat::main::{{closure}}"},
    {"_ZN66_$LT$heat..Grid$LT$i8$C$_$GT$$u20$as$u20$core..ops..arith..Neg$GT$3neg17h2a51fad1fda4fdedE",
     "<heat::Grid<i8,_> as core::ops::arith::Neg>::neg"},
    {"_RESET_all", "_RESET_all"},
    {"_RNvB_1f", "_RNvB_1f"},  // It refers to itself.
};

TEST(Names, OfRustAreDemangledInBothSchemes) {
    for (const auto& [symbol, expected] : kRustNames) EXPECT_EQ(symbols::readable_name(symbol).function, expected);
}

TEST(Names, OfRustThatAreDamagedStayShortAndAreNeverEmpty) {
    std::mt19937 random(1);
    for (int round = 0; round < 20'000; ++round) {
        std::string symbol = kRustNames[random() % kRustNames.size()].first;
        for (int i = 0; i < 2; ++i) symbol[2 + random() % (symbol.size() - 2)] = symbol[random() % symbol.size()];
        const size_t size = symbols::readable_name(symbol).function.size();
        EXPECT_TRUE(size > 0 && size < 100'000) << symbol;
    }
}

TEST(Names, OfAnMpiCallAreOneInEveryBinding) {
    for (const char* symbol : {"MPI_Comm_rank", "PMPI_Comm_rank", "mpi_comm_rank_", "pmpi_comm_rank__", "MPI_COMM_RANK",
                               "mpi_comm_rank_f08_", "mpi_comm_rank_f08ts_", "MPI_Comm_rank_f", "ompi_comm_rank_f",
                               "pmpir_comm_rank_f08_"}) {
        EXPECT_EQ(call_tree::mpi_call_named(symbol), "MPI_Comm_rank") << symbol;
    }
    for (const char* symbol : {"ompi_mpi_init", "MPIR_Wait", "mpi_", "", "___", "opal_progress"}) {
        EXPECT_EQ(call_tree::mpi_call_named(symbol), "") << symbol;
    }
}

TEST(JitMap, NamesOnlyWhatOneFunctionCovers) {
    const symbols::JitMap map(
        "1000 10 first function\r\n\n  0x2000  0X100 big\nnonsense\n2010 10 small\n1000 10 first function\n3000 10 "
        "half");
    EXPECT_EQ(map.name_at(0x100f), "first function");
    EXPECT_EQ(map.name_at(0x1010), "[anonymous code]");
    EXPECT_EQ(map.name_at(0x2050), "big");
    EXPECT_EQ(map.name_at(0x2015), "[reused JIT code]");
    EXPECT_EQ(map.name_at(0x3001), "[anonymous code]");
}

class Stacks : public testing::Test {
protected:
    /// Frames are "[MODULE:]FUNCTION[>CALLEE]", outermost first, or "strobo", "|" (a region's boundary) or "?".
    std::string shown(const std::string& stack, format::OpenMpState state = format::OpenMpState::none) {
        call_tree::CallTree::Path path = profile::Node::kWholeRoot;
        std::istringstream words(stack);
        for (std::string word; words >> word;) path = tree_.extend(path, call_of(word));
        const auto place = tree_.place(path, state);
        std::string text = std::array{"compute", "mpi", "wait"}.at(place.activity);
        for (auto node = place.node; node >= profile::Node::kFirst; node = profile_.nodes[node].parent) {
            text = profile_.function_at(node).name + ";" + text;
        }
        return text;
    }

private:
    call_tree::CallTree::CallId call_of(std::string word) {
        if (word == "strobo") return call_tree::CallTree::kCollectorCall;
        if (word == "|") return call_tree::CallTree::kBoundaryCall;
        if (word == "?") return call_tree::CallTree::kUnknownCall;
        const size_t colon = word.find(':');
        const std::string module = colon == std::string::npos ? "app" : word.substr(0, colon) + ".so.1";
        word.erase(0, colon + 1);
        const size_t arrow = word.find('>');
        const auto name = symbols::readable_name(word.substr(0, arrow));
        return tree_.call(sites_.emplace_back(symbols::Site{&(modules_[module] = {module}),
                                                            {{name.function + name.region}},
                                                            arrow == std::string::npos ? "" : word.substr(arrow + 1),
                                                            word.starts_with("PMPI_")}));
    }

    profile::Profile profile_;
    profile::Builder builder_{profile_};
    call_tree::CallTree tree_{builder_};
    std::map<std::string, profile::Module> modules_;
    std::deque<symbols::Site> sites_;
};

TEST_F(Stacks, LoseTheCollectorsFrames) {
    EXPECT_EQ(shown("libc:start_thread strobo work strobo libc:poll"), "start_thread;work;poll;compute");
    EXPECT_EQ(shown("main strobo strobo"), "main;[strobo];compute");
    EXPECT_EQ(shown("?"), "[unattributed];compute");
}

TEST_F(Stacks, EndAtTheMpiCall) {
    EXPECT_EQ(shown("main libmpi:PMPI_Allreduce libmpi:PMPI_Send libopen-pal:opal_progress libc:poll"),
              "main;MPI_Allreduce;mpi");
    EXPECT_EQ(shown("main libmpi_mpifh:pmpi_recv_ libmpi:PMPI_Recv strobo"), "main;MPI_Recv;mpi");
    EXPECT_EQ(shown("main>mpi_barrier_ libmpich:0x1234"), "main;MPI_Barrier;mpi");
    EXPECT_EQ(shown("main libmpich:0x1234 libmpich:PMPI_Bcast"), "main;[MPI];mpi");
    EXPECT_EQ(shown("main tool:MPI_Send libmpi:PMPI_Send"), "main;MPI_Send;mpi");
    EXPECT_EQ(shown("main PMPI_Wait progress"), "main;MPI_Wait;mpi");
    EXPECT_EQ(shown("main libmpi:PMPI_Reduce libmpi:apply own_sum"), "main;MPI_Reduce;own_sum;compute");
    EXPECT_EQ(shown("main mpi_setup_"), "main;mpi_setup_;compute");
}

TEST_F(Stacks, OfAWorkerContinueIntoTheCodeThatOpenedTheRegion) {
    const std::string expected = "main;relax;relax [OpenMP region 0];compute";
    EXPECT_EQ(shown("main relax strobo libgomp:GOMP_parallel strobo relax._omp_fn.0"), expected);
    EXPECT_EQ(shown("main relax strobo | libc:clone libc:start_thread strobo libgomp:0x1 strobo relax._omp_fn.0"),
              expected);
    EXPECT_EQ(shown("main relax>__kmpc_fork_call libomp:fork | libc:clone libomp:invoke .omp_outlined."), expected);
}

TEST_F(Stacks, ShowOpenMpWaitingUnlessTheRuntimeIsRunningATask) {
    using enum format::OpenMpState;
    EXPECT_EQ(shown("main strobo libgomp:0x1 libc:syscall", barrier), "main;[OpenMP barrier];wait");
    EXPECT_EQ(shown("main | libc:clone libgomp:0x1", barrier), "main;[OpenMP barrier];wait");
    EXPECT_EQ(shown("libc:clone strobo libgomp:0x1", idle), "[OpenMP idle];wait");
    EXPECT_EQ(shown("main libomp:lock", lock), "main;[OpenMP lock];wait");
    EXPECT_EQ(shown("main libgomp:0x1 task libc:memcpy", barrier), "main;task;memcpy;compute");
    EXPECT_EQ(shown("main gomp_team_barrier_wait_end"), "main;[OpenMP barrier];wait");
}

}  // namespace
}  // namespace strobo::test
