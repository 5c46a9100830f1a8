#include <gmock/gmock.h>

#include "offline/call_tree/application_libraries.h"
#include "tests/unit/reports/made_up.h"

namespace strobo::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::Pair;
using testing::UnorderedElementsAre;

const analysis::Filters kOwn{.own = true};

/// Those of the rows that have any, rounded to hundredths.
std::map<std::string, double> self_figures(const nlohmann::json& report, const std::string& key = "/self_seconds") {
    std::map<std::string, double> figures;
    for (const auto& row : report.at("rows")) {
        const double figure = row.at(nlohmann::json::json_pointer(key));
        if (figure > 0) figures[row.at("name")] += std::round(100 * figure) / 100;
    }
    return figures;
}

MadeUp run_with_libraries() {
    MadeUp run;
    const std::string start = "libc.so.6!__libc_start_main";
    run.sample({start, "main@1", "solve@10"}, 100);
    run.sample({start, "main@1", "solve@11", "libblas.so.3!dgemm_"}, 300);
    run.sample({start, "main@1", "solve@11", "libblas.so.3!dgemm_", "libc.so.6!memcpy"}, 100);
    run.sample({start, "main@2", "rebin@20", "std::sort<int*>+"}, 200);
    run.sample({start, "main@2", "rebin@20", "std::sort<int*>+", "by_key@30"}, 50);
    run.sample({start, "main@2", "rebin@21", "std::vector<int>::resize+", "libc.so.6!malloc"}, 25);
    return run;
}

TEST(OwnCode, TakesTheTimeOfLibrariesAndHeadersByFunctionLineAndBranch) {
    const MadeUp run = run_with_libraries();
    const auto functions = run.json({}, kOwn);
    EXPECT_THAT(column_of(functions, "/name"), ElementsAre("solve", "rebin", "by_key", "main"));
    EXPECT_THAT(column_of(functions, "/self_seconds"), ElementsAre(5, 2.25, 0.5, 0));
    EXPECT_THAT(column_of(functions, "/total_seconds"), ElementsAre(5, 2.75, 0.5, 7.75));
    EXPECT_THAT(column_of(functions, "/kind"), ElementsAre("blas", "other", "own", "own"));
    EXPECT_THAT(column_of(functions, "/kinds/allocator"), ElementsAre(0, 0.25, 0, 0));
    EXPECT_THAT(self_figures(run.json({.by = "line"}, kOwn)),
                UnorderedElementsAre(Pair("app.c:10", 1), Pair("app.c:11", 4), Pair("app.c:20", 2),
                                     Pair("app.c:21", 0.25), Pair("app.c:30", 0.5)));
    const auto tree = run.json({.by = "tree"}, kOwn);
    EXPECT_THAT(column_of(tree, "/name"), ElementsAre("main", "solve", "rebin", "by_key"));
    EXPECT_THAT(column_of(tree, "/depth"), ElementsAre(0, 1, 1, 2));
    EXPECT_THAT(column_of(run.json({.by = "calls", .function = "by_key"}, kOwn), "/name"),
                ElementsAre("rebin", "by_key"));
}

TEST(OwnCode, FiltersStillSeeTheLibraries) {
    const MadeUp run = run_with_libraries();
    EXPECT_THAT(self_figures(run.json({}, {.function = "malloc", .own = true})), ElementsAre(Pair("rebin", 0.25)));
    EXPECT_THAT(self_figures(run.json({}, {.module = "libblas", .own = true})), ElementsAre(Pair("solve", 3)));
    EXPECT_THAT(run.refusal({.by = "calls", .function = "malloc"}, kOwn), HasSubstr("not your own code"));
}

TEST(OwnCode, IsNotBlamedForWhatItMayNotHaveCalled) {
    MadeUp run;
    run.sample({"libc.so.6!start_thread", "libopenblas.so.0!blas_thread_server"}, 100);
    run.sample({"main", "![...]", "libm.so.6!exp"}, 200);
    run.sample({"main", "![strobo]"}, 300);
    run.sample({"main", "![OpenMP idle]"}, 400, profile::kOpenMpWait);
    EXPECT_EQ(self_figures(run.json({}, kOwn)), self_figures(run.json()));
}

TEST(OwnCode, ChangesNothingButTheRows) {
    MadeUp run;
    for (const uint32_t rank : {0, 1}) {
        run.add_thread(rank);
        run.sample({"main", "solve", "libblas.so.3!dgemm_"}, 900 - 600 * rank);
        run.sample({"main", "solve", "MPI!MPI_Send"}, 100 + 600 * rank, profile::kMpi);
    }
    auto plain = run.json();
    auto own = run.json({}, kOwn);
    EXPECT_THAT(self_figures(own), ElementsAre(Pair("solve", 20)));
    EXPECT_THAT(self_figures(run.json({.by = "mpi-call"}, kOwn)), ElementsAre(Pair("MPI_Send", 8)));
    for (const char* key : {"rows", "own"}) plain.erase(key), own.erase(key);
    EXPECT_EQ(own, plain);
}

TEST(OwnCode, SharesALibrarysOverflowsAsItsTimeIsShared) {
    MadeUp run({"page-faults"});
    run.sample({"main", "load", "libc.so.6!memset"}, 300);
    run.sample({"main", "clear", "libc.so.6!memset"}, 100);
    run.overflow(0, "libc.so.6!memset", 800, 80);
    run.overflow(0, "clear", 50, 5);
    EXPECT_THAT(self_figures(run.json({}, kOwn), "/events/page-faults"),
                UnorderedElementsAre(Pair("load", 600), Pair("clear", 250)));
}

TEST(OwnCode, IsWhatTextShowsWhereLibrariesHideIt) {
    const MadeUp run = run_with_libraries();
    EXPECT_THAT(run.text(),
                AllOf(HasSubstr("blas 80%, own 20%"), HasSubstr("the --own table"), Not(HasSubstr("memcpy"))));
    EXPECT_THAT(run.text({.keep_libraries = true}), AllOf(HasSubstr("memcpy"), Not(HasSubstr("the --own table"))));
    EXPECT_THAT(run.text({}, {.module = "libc"}), HasSubstr("memcpy"));
    for (const char* format : {"json", "csv"}) EXPECT_THAT(run.text({.format = format}), HasSubstr("memcpy"));

    MadeUp waiting;
    waiting.sample({"main", "libm.so.6!exp"}, 20);
    waiting.sample({"main", "MPI!MPI_Send"}, 80, profile::kMpi);
    EXPECT_THAT(waiting.text(), Not(HasSubstr("the --own table")));
}

TEST(KindsOfCode, IncludeWhatALibraryCallsInTurn) {
    MadeUp run = run_with_libraries();
    run.sample({"main", "libscalapack.so!pdgemm_", "MPI!MPI_Bcast"}, 75, profile::kMpi);
    EXPECT_THAT(self_figures(run.json({.by = "kind"})),
                UnorderedElementsAre(Pair("own", 1.5), Pair("blas", 4), Pair("other", 2), Pair("allocator", 0.25),
                                     Pair("mpi", 0.75)));
    EXPECT_EQ(run.json({.by = "kind"}, kOwn)["rows"], run.json({.by = "kind"})["rows"]);
    EXPECT_THAT(run.text(), HasSubstr("blas 47%, other 24%, own 18%, mpi 9%, allocator 3% of CPU time"));
}

TEST(StrippedLibraries, GiveTheirTimeToTheExportedFunctionThatWasEntered) {
    MadeUp run;
    run.sample({"main", "libz.so.1!deflate", "libz.so.1!libz.so.1+0x10", "libz.so.1!libz.so.1+0x20"}, 100);
    run.sample({"main", "libz.so.1!deflate", "libz.so.1!libz.so.1+0x10", "libc.so.6!memcpy"}, 200);
    run.sample({"main", "libz.so.1!libz.so.1+0x30"}, 300);
    run.sample({"main", "app+0x40"}, 400);
    EXPECT_THAT(self_figures(run.json()), UnorderedElementsAre(Pair("deflate", 1), Pair("memcpy", 2),
                                                               Pair("libz.so.1+0x30", 3), Pair("app+0x40", 4)));
    EXPECT_THAT(column_of(run.json({.by = "calls", .function = "memcpy"}), "/name"), ElementsAre("deflate", "memcpy"));
    EXPECT_THAT(run.text({.keep_libraries = true}), HasSubstr("Unnamed code in libz.so.1"));
    EXPECT_EQ(self_figures(run.json({}, {.offsets = true})).at("libz.so.1+0x20"), 1);
}

/// The kind of a library among the system's, which has more functions than the program that calls it unless `large`.
std::string kind_of_called_library(const std::string& library, bool installed, bool large = false) {
    MadeUp run;
    run.sample({"main", library + "!run", library + "!step"}, 100);
    if (large) run.sample({"main", "solve", "relax"}, 100);
    for (profile::Module& module : run.profile.modules) {
        module.system = installed || module.name == library;
        if (module.name == library) module.kind = profile::CodeKind::other;
    }
    for (profile::Function& function : run.profile.functions) function.kind = run.profile.modules[function.module].kind;
    call_tree::adopt_application_libraries(run.profile);
    return name_of(std::ranges::find(run.profile.functions, "step", &profile::Function::name)->kind);
}

TEST(AnApplicationsLibrary, IsTheUsersWhereverItIsInstalled) {
    EXPECT_EQ(kind_of_called_library("liblammps.so.0", true), "own");
    EXPECT_EQ(kind_of_called_library("libapp.so.1", false, true), "own");
    EXPECT_EQ(kind_of_called_library("libxc.so.9", true, true), "other");
    EXPECT_EQ(kind_of_called_library("libgsl.so.27", false), "other");
    EXPECT_EQ(kind_of_called_library("libstdc++.so.6", true), "other");
}

TEST(TypedNames, NeedNoTemplateArgumentsOrParameters) {
    MadeUp run;
    run.sample({"Grid<double, 3>::sweep<4>(int) const [OpenMP region 0]@12"}, 100);
    run.sample({"Grid<double, 3>::sweep<4>(int) const [OpenMP region 1]@15"}, 200);
    run.sample({"Grid<double, 3>::operator()(int, int)@20"}, 300);
    run.sample({"(anonymous namespace)::apply<float>(int)::{lambda(int)#1}::operator()@30"}, 400);
    const auto seconds = [&](const std::string& name) {
        return run.json({}, {.function = name})["totals"]["cpu_seconds"].get<double>();
    };
    for (const char* name : {"sweep", "Grid::sweep", "Grid<double, 3>::sweep<4>"}) EXPECT_EQ(seconds(name), 3) << name;
    EXPECT_EQ(seconds("Grid::sweep [OpenMP region 1]"), 2);
    EXPECT_EQ(seconds("Grid::operator()"), 3);
    EXPECT_EQ(seconds("apply::{lambda#1}::operator()"), 4);
    EXPECT_THAT(self_figures(run.json({.by = "source", .function = "sweep"})),
                ElementsAre(Pair("app.c:12", 1), Pair("app.c:15", 2)));
}

TEST(TheDefaultReport, FitsOneScreenAndKeepsItsWarnings) {
    for (const int notes : {0, 3, 12}) {
        MadeUp run({"page-faults"});
        for (const uint32_t rank : {0, 1}) {
            run.add_thread(rank);
            for (uint32_t id = 0; id < 50; ++id)
                run.sample({"main", "a_namespace::AClass::method_" + std::to_string(id)}, (100 + id) * (1 + rank));
        }
        for (int note = 0; note < notes; ++note) run.profile.run.notes.push_back(std::string(200, 'n'));
        run.profile.run.warnings = {"a file is damaged"};
        const std::string text = run.text({}, {}, {.width = 100});
        EXPECT_LT(std::ranges::count(text, '\n'), 40) << text;
        EXPECT_THAT(text, AllOf(HasSubstr("a file is damaged"), HasSubstr("method_45"), HasSubstr("of CPU time.")));
        EXPECT_EQ(text.find("more notes") != std::string::npos, notes == 12) << text;
    }
}

TEST(TheDefaultReport, LeavesOutColumnsThatSayNothing) {
    MadeUp run({"page-faults"});
    run.sample({"main", "solve"}, 100);
    run.overflow(0, "solve", 10, 10);
    EXPECT_THAT(run.text(), HasSubstr("\nself s    self     ±  function\n"));
    EXPECT_THAT(run.text({.limit = 0}), ContainsRegex("total +faults +± +function +module"));
    run.sample({"main", "solve", "libm.so.6!exp"}, 10);
    run.overflow(0, "solve", 1e6, 100);
    EXPECT_THAT(run.text(), ContainsRegex("total +faults +± +function +module"));
}

}  // namespace
}  // namespace strobo::test
