#include <netinet/in.h>
#include <poll.h>

#include "tests/end_to_end/reader/reading.h"

namespace strobo::test {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::IsSupersetOf;
using testing::Not;
using testing::StartsWith;

TEST_F(Reading, OverloadsStaticFunctionsParallelRegionsAndTheVdsoHaveNamesOfTheirOwn) {
    for (const char* compiler : {"g++", "clang++"}) {
        SCOPED_TRACE(compiler);
        sh(fmt::format(
            "cp $src/same_names.cpp first.cpp; {{ echo '#define SECOND_FILE'; cat first.cpp; }} >second.cpp; "
            "{} -O2 -g -fopenmp first.cpp second.cpp -o app; strobo run -r 250 -o p -- ./app",
            compiler));
        EXPECT_THAT(names_in("p"),
                    IsSupersetOf({"mesh::Grid::relax(int)", "mesh::Grid::relax(double) const", "mesh::Grid::sum<long>",
                                  "helper (first.cpp)", "helper (second.cpp)", "in_parallel [OpenMP region 0]"}));
        EXPECT_THAT(names_in("p --module '[vdso]'"), Contains(HasSubstr("clock_gettime")));
    }
}

TEST_F(Reading, LambdasAndLocalClassesHaveOneNameEachWhetherInlinedOrNot) {
    sh("g++ -O2 -g $src/local_functions.cpp -o app; strobo run -r 250 -o p -- ./app");
    std::vector<std::string> names;
    for (const std::string& name : names_in("p")) {
        if (name.ends_with("operator()")) names.push_back(name);
    }
    EXPECT_THAT(names,
                testing::UnorderedElementsAre("main::{lambda#1}::operator()", "main::{lambda#2}::operator()",
                                              "main::{lambda(int)#3}::operator()", "Fluid::run::Kernel::operator()",
                                              "Solid::run::Kernel::operator()"));
    sh("g++ -O2 -g1 $src/local_functions.cpp -o app; strobo run -r 250 -o q -- ./app");
    EXPECT_THAT(names_in("q"), testing::Not(Contains("operator()")));
}

TEST_F(Reading, KernelsThatDifferOnlyInAConstantKeepTheirNamesWithoutABuildId) {
    sh(R"sh(cat >kernel.c <<'END'
#include <time.h>
static __attribute__((noinline)) double NAME(double x) {
    for (const clock_t end = clock() + CLOCKS_PER_SEC / 10; clock() < end;)
        for (int i = 0; i < 100000; ++i) x = x / 3 + CONSTANT;
    return x;
}
int go(void) { return NAME(1) > 0; }
END
        for k in 1 2; do cc -O2 -shared -fPIC -Wl,--build-id=none -DNAME=hot_$k -DCONSTANT=$k.5 kernel.c -o $k.so; done
        strobo run -r 250 -o p -- /usr/bin/python3 -c 'if 1:
            import _ctypes, ctypes, os, shutil
            for built in "1.so", "2.so":
                shutil.copy(built, "new.so"), os.rename("new.so", "kernel.so")
                kernel = ctypes.CDLL("./kernel.so")
                kernel.go(), _ctypes.dlclose(kernel._handle)')sh");
    EXPECT_THAT(names_in("p"), IsSupersetOf({"hot_1", "hot_2"}));
}

TEST_F(Reading, StaticFunctionsOfOneNameStayApartUnderLto) {
    sh("cp $src/same_names.cpp first.cpp; { echo '#define SECOND_FILE'; cat first.cpp; } >second.cpp; "
       "g++ -O2 -g -flto -fopenmp first.cpp second.cpp -o app; strobo run -r 250 -o p -- ./app");
    EXPECT_THAT(names_in("p"), IsSupersetOf({"helper (first.cpp)", "helper (second.cpp)"}));
}

TEST_F(Reading, FunctionsThatEndInAJumpAreOnTheStack) {
    for (const char* compiler : {"gcc -g", "gcc -fno-plt", "clang -g"}) {
        sh(fmt::format(
            "{0} -O2 -DLIBRARY -shared -fPIC $src/tail_calls.c -o libtail.so; "
            "{0} -O2 $src/tail_calls.c $PWD/libtail.so -o app; strobo run --clock wall -r 250 -o p -- ./app",
            compiler));
        std::istringstream text(
            sh("strobo report p --clock wall --no-inline --format folded | "
               "grep -Eo '\\<main;(.*leaf|into_libc;)' | sort -u"));
        EXPECT_THAT(std::vector<std::string>(std::istream_iterator<std::string>(text), {}),
                    testing::UnorderedElementsAre("main;once;leaf", "main;twice;once;leaf", "main;either;other_leaf",
                                                  "main;by_pointer;leaf", "main;not_as_it_looks;leaf",
                                                  "main;in_library;library_leaf", "main;into_libc;"))
            << compiler;
    }
    EXPECT_THAT(sh("strobo report p --source twice"), testing::ContainsRegex("[0-9]%.*return once"));
}

class Rebuilt : public Reading, public testing::WithParamInterface<const char*> {
protected:
    void build(const std::string& name, const std::string& output) const {
        sh(fmt::format("gcc -O2 -Wl,--build-id={} -DNAME={} $src/rebuilt.c -o {}", GetParam(), name, output));
    }

    void SetUp() override {
        build("earlier_name", "app");
        sh("strobo run -r 250 -o p -- ./app");
    }
};

TEST_P(Rebuilt, AProgramKeepsItsEarlierNames) {
    build("laterer_name", "app");
    EXPECT_THAT(names_in("p"), Contains("earlier_name"));
    EXPECT_TRUE(box_.report("p")["warnings"].empty());
    sh("mv p moved; rm app");
    EXPECT_THAT(names_in("moved/run-*"), Contains("earlier_name"));
}

TEST_P(Rebuilt, WithoutItsKeptFileAProgramGetsOffsetsAndAWarningNeverTheNewNames) {
    sh("rm -r p/binaries");
    EXPECT_THAT(names_in("p"), Contains("earlier_name"));
    build("laterer_name", "app");
    EXPECT_THAT(names_in("p"), testing::AllOf(Contains(StartsWith("app+0x")), Not(Contains(HasSubstr("_name")))));
    EXPECT_THAT(sh("strobo report p"), HasSubstr("app is gone or has changed"));
}

TEST_P(Rebuilt, AKeptFileThatWasOverwrittenInPlaceIsNotBelieved) {
    build("laterer_name", "new");
    sh("for file in app p/binaries/*; do cat new >$file; done");
    EXPECT_THAT(names_in("p"), testing::AllOf(Contains(StartsWith("app+0x")), Not(Contains(HasSubstr("_name")))));
}

INSTANTIATE_TEST_SUITE_P(BuildId, Rebuilt, testing::Values("sha1", "none"), [](const auto& id) { return id.param; });

TEST_F(Reading, AStrippedCopyKeptByAnEarlierRunDoesNotHideTheNames) {
    sh("gcc -O2 -Wl,--build-id -DNAME=work $src/rebuilt.c -o app; strip app -o stripped; "
       "for program in stripped app; do strobo run -r 250 -o p -- ./$program; done");
    EXPECT_THAT(names_in("p"), Contains("work"));
    EXPECT_THAT(sh("rm app; strobo report p"), HasSubstr("app has been stripped or cut since the run"));
    EXPECT_TRUE(box_.report("$(ls -d p/run-* | head -1)")["warnings"].empty());
}

class Sources : public Reading {
protected:
    /// The program is in scratch/src. Another checkout, in which `relax` starts on the same line, is in home/src.
    void SetUp() override {
        sh("mkdir -p scratch/src scratch/build home/src; ln -s ../scratch/build home/build");
        box_.write("scratch/src/m.c", program("/* compiled */"));
        box_.write("home/src/m.c", program("/* another */"));
        sh("touch -d '1 minute ago' */src/m.c");
    }

    static std::string program(const std::string& comment) {
        return "#include <time.h>\n__attribute__((noinline)) void relax(void) {\n"
               "    while (clock() < CLOCKS_PER_SEC / 10) for (volatile int i = 0; i < 1000000; i++); " +
               comment + "\n}\nint main(void) { relax(); }\n";
    }

    [[nodiscard]] std::string listing() const { return sh("COLUMNS=300 strobo report p --source relax"); }
    [[nodiscard]] std::string refusal(const std::string& arguments) const {
        return sh(fmt::format("! strobo report p {} 2>&1", arguments));
    }
};

TEST_F(Sources, AreFoundThroughALinkedBuildFolderAndNotMistakenWhenTheLinkChanges) {
    sh("(cd home/build; gcc -O2 -g ../src/m.c -o m); strobo run -r 250 -o p -- home/build/m");
    EXPECT_THAT(listing(), testing::AllOf(HasSubstr("/* compiled */"), HasSubstr("scratch/src/m.c")));
    for (const char* change : {"ln -sfn ../home/src home/build", "rm home/build"}) {
        sh(change);
        EXPECT_THAT(listing(), Not(HasSubstr("/* another */"))) << change;
    }
}

TEST_F(Sources, AreFoundWhenTheBuildFolderIsRemovedButNotWhenAnOlderFileTakesTheirPlace) {
    sh("(cd scratch/build; gcc -O2 -g ../src/m.c -o m); strobo run -r 250 -o p -- scratch/build/m; "
       "mv scratch/build gone");
    EXPECT_THAT(listing(), HasSubstr("/* compiled */"));
    sh("mv gone scratch/build; sed -i '1i // a line more' home/src/m.c; touch -d '1 minute ago' home/src/m.c; "
       "mv home/src/m.c scratch/src");
    EXPECT_THAT(listing(), HasSubstr("m.c is not shown"));
}

TEST_F(Sources, AreFoundWhenTheirPathsWereRemapped) {
    for (const char* build :
         {"gcc -ffile-prefix-map=$top=. $top/src/m.c", "clang -fdebug-prefix-map=$top=/b/x ../src/m.c",
          "gcc -fdebug-prefix-map=$top/= -gdwarf-4 ../src/m.c"}) {
        sh(
            fmt::format("top=$PWD/scratch; (cd scratch/build; {} -O2 -g -o m); rm -rf p; "
                        "strobo run -r 250 -o p -- scratch/build/m",
                        build));
        EXPECT_THAT(listing(), HasSubstr("/* compiled */")) << build;
    }
    sh("cp home/src/m.c scratch/src");
    EXPECT_THAT(listing(), HasSubstr("m.c is not shown"));
}

TEST_F(Sources, ThatAreGoneAreNotMistakenForACopyWithOtherFunctionBodies) {
    sh("sed 's/i < 1000000/i < 10/' home/src/m.c >shifted.c; sed 's/i < 1000000/i < 2000000/' home/src/m.c >digit.c; "
       "cp scratch/src/m.c same.c; touch -d '1 minute ago' *.c");
    for (const std::string compiler : {"gcc", "clang"}) {
        const auto listing_with = [&](const char* copy) {
            sh(fmt::format("cp -p {} scratch/src/m.c", copy));
            return listing();
        };
        sh(
            fmt::format("mkdir -p old/src old/build; cp same.c old/src/m.c; (cd old/build; {} -O2 -g ../src/m.c -o m); "
                        "mv old/build/m scratch/build; rm -rf old p; strobo run -r 250 -o p -- scratch/build/m",
                        compiler));
        EXPECT_THAT(listing_with("same.c"), HasSubstr("/* compiled */")) << compiler;
        EXPECT_THAT(listing_with("shifted.c"), HasSubstr("m.c is not shown")) << compiler;
        // Only a checksum can tell this one.
        EXPECT_THAT(listing_with("digit.c"),
                    testing::ContainsRegex(compiler == "gcc" ? "This is /.*/scratch/src/m.c" : "m.c is not shown"));
    }
}

TEST_F(Sources, ThatWereEditedAreNotShownForABinaryThatWasCopiedLater) {
    for (const char* compiler : {"gcc", "clang"}) {
        sh(fmt::format(
            "cp scratch/src/m.c .; {} -O2 -g m.c -o built; sed -i '2G' m.c; sleep 0.02; cp built m; rm -rf p; "
            "strobo run -r 250 -o p -- ./m",
            compiler));
        EXPECT_THAT(listing(), HasSubstr("m.c is not shown")) << compiler;
    }
}

TEST_F(Sources, ThatMayHaveBeenPutInPlaceAfterTheBuildSaySo) {
    sh("gcc -O2 -g scratch/src/m.c -o m; strobo run -r 250 -o p -- ./m");
    EXPECT_THAT(listing(), Not(HasSubstr("after the build")));
    for (const char* change :
         {"mv scratch/src gone; mv home/src scratch", "cp -p gone/m.c scratch/src; touch scratch/src"}) {
        sh(change);
        EXPECT_THAT(listing(), HasSubstr("It may have been put there after the build")) << change;
    }
}

TEST_F(Sources, AreShownIfTheyWerePreprocessedSeparatelyOrHaveTheirChecksum) {
    sh("gcc -O2 -g -save-temps scratch/src/m.c -o m; strobo run -r 250 -o p -- ./m");
    EXPECT_THAT(listing(), HasSubstr("/* compiled */"));
    sh("clang -O2 -g scratch/src/m.c -o m; rm -r p; strobo run -r 250 -o p -- ./m; touch scratch/src/m.c");
    EXPECT_THAT(listing(), HasSubstr("/* compiled */"));
}

TEST_F(Sources, WhoseDebugInformationCannotBeReadAreNotSaidToNeedIt) {
    sh("gcc -O2 -g scratch/src/m.c -o m; strobo run -r 250 -o p -- ./m; rm -r p/binaries; "
       "objcopy --only-keep-debug m m.debug; strip -g m; truncate -s -100 m.debug");
    for (const std::string& text : {sh("COLUMNS=300 strobo report p --by line"), refusal("--source relax")}) {
        EXPECT_THAT(text, testing::AllOf(HasSubstr("m.debug is cut short"), Not(HasSubstr("with -g"))));
    }
}

TEST_F(Sources, AFunctionThatIsNotFoundIsNotSaidToBeIdleIfNamesWereLost) {
    sh("gcc -O2 scratch/src/m.c -o m; strobo run -r 250 -o p -- ./m");
    EXPECT_THAT(refusal("--callers absent"), HasSubstr("no sample was taken in a function 'absent'"));
    sh("rm -r m p/binaries");
    EXPECT_THAT(refusal("--callers relax"), testing::AllOf(HasSubstr("names were lost"), HasSubstr("m is gone")));
    sh("rm -r p; gcc -O2 -s scratch/src/m.c -o m; strobo run -r 250 -o p -- ./m");
    EXPECT_THAT(refusal("--callers relax"), HasSubstr("m has functions without a symbol"));
}

TEST_F(Sources, AFoldedFunctionAnswersToEachOfItsNames) {
    sh("sed -n '2,4{s/relax/never_run/;p}' scratch/src/m.c | cat scratch/src/m.c - >m.c; "
       "clang -O2 -g -ffunction-sections -fuse-ld=lld -Wl,--icf=all m.c -o m; strobo run -r 250 -o p -- ./m");
    EXPECT_THAT(names_in("p"), Contains("never_run or relax"));
    EXPECT_THAT(listing(), HasSubstr("never_run or relax, which share their code"));
    EXPECT_THAT(sh("strobo report p --callers never_run"), HasSubstr("main"));
}

TEST_F(Reading, NoDebuginfodServerIsAsked) {
    const int server = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    auto* generic = reinterpret_cast<sockaddr*>(&address);
    ASSERT_TRUE(bind(server, generic, size) == 0 && listen(server, 8) == 0 && getsockname(server, generic, &size) == 0);
    const std::string loaded = sh(fmt::format(
        "gcc -O2 -s -DNAME=work $src/rebuilt.c -o app; strobo run -r 250 -o p -- ./app; export DEBUGINFOD_TIMEOUT=1 "
        "DEBUGINFOD_URLS=http://127.0.0.1:{} DEBUGINFOD_CACHE_PATH=$PWD/cache; LD_DEBUG=files strobo pack p -o "
        "p.strobo 2>&1",
        ntohs(address.sin_port)));
    pollfd caller{server, POLLIN};
    EXPECT_EQ(poll(&caller, 1, 0), 0);
    close(server);
    // libdw would try to load the client, even where that is not installed.
    EXPECT_THAT(loaded, testing::AllOf(HasSubstr("libdw"), Not(HasSubstr("libdebuginfod"))));
}

TEST_F(Reading, ARunningAndThenKilledProgramHasItsGeneratedCodeNamed) {
    sh("mkfifo ready; strobo run -r 250 -o p -- generated_code >ready & pid=$!; trap 'rm -f /tmp/perf-$pid.map' EXIT; "
       "read <ready; strobo pack p -o running.strobo; kill -KILL $pid; wait $pid || strobo pack p -o killed.strobo");
    for (const char* archive : {"running.strobo", "killed.strobo"}) {
        const nlohmann::json report = box_.report(archive);
        EXPECT_NEAR(self_seconds(report, "count down"), 0.2, 0.05);
        EXPECT_EQ(report["warnings"].dump(), "[]");
    }
}

TEST_F(Reading, EachFortranBindingOfBothMpisGivesTheCallAndItsCaller) {
    for (const char* mpi : {"openmpi", "mpich"}) {
        SCOPED_TRACE(mpi);
        sh(kLocalMpi +
           fmt::format("mpif90.{0} -O1 -g $src/bindings.f90 -o app; mpirun.{0} -n 2 strobo run -r 250 -o {0} -- ./app",
                       mpi));
        const nlohmann::json report = box_.report(fmt::format("{} --by mpi-call --rank 1", mpi));
        std::vector<std::string> calls;
        for (const auto& row : report["rows"]) calls.push_back(row["name"].dump() + row["caller"].dump());
        EXPECT_THAT(calls, IsSupersetOf({R"("MPI_Barrier""waits::with_header")", R"("MPI_Bcast""waits::with_module")",
                                         R"("MPI_Wait""waits::with_f08")"}));
        EXPECT_THAT(names_in(mpi), Not(Contains(testing::ContainsRegex("opal|ompi|mpich|ucp_"))));
    }
}

}  // namespace
}  // namespace strobo::test
