#include <gmock/gmock.h>

#include "offline/call_tree/call_tree.h"
#include "offline/call_tree/code_kinds.h"
#include "offline/symbols/libraries.h"

namespace strobo::test {
namespace {

profile::Function classified(const std::string& path, const std::string& name, const std::string& source = "app.c") {
    profile::Module module{path.substr(path.rfind('/') + 1), path, "", symbols::is_system_path(path)};
    module.kind = call_tree::kind_of_module(module);
    profile::Function function{.name = name, .file = 0};
    call_tree::classify(function, {.modules = {module}, .files = {{source}}});
    return function;
}

std::string code_kind(const std::string& path, const std::string& name = "f", const std::string& source = "app.c") {
    return name_of(classified(path, name, source).kind);
}

TEST(CodeKinds, OfLibrariesGoByTheirFileNames) {
    const std::map<std::string, std::vector<std::string>> files = {
        {"mpi", {"libmpi.so.40", "libmpich.so.12", "mca_btl_vader.so", "libucp.so.0"}},
        {"openmp", {"libgomp.so.1", "libgomp-a34b3233.so.1.0.0", "libomp.so.5"}},
        {"blas",
         {"libblas.so.3", "liblapack.so.3", "libopenblasp-r0.3.21.so", "libscipy_openblas64_-ff651d7f.so",
          "libmkl_avx512.so.2"}},
        {"fft", {"libfftw3.so.3", "libfftw3f_omp.so.3", "_pocketfft_umath.cpython-312-x86_64-linux-gnu.so"}},
        {"math", {"libm.so.6", "libm-2.28.so", "libmvec.so.1", "libmkl_vml_avx2.so.2"}},
        {"allocator", {"libjemalloc.so.2", "libtcmalloc_minimal.so.4"}},
        {"io", {"libhdf5_serial.so.103", "libnetcdf.so.19"}},
        {"interpreter", {"libpython3.12.so.1.0", "python3.11", "python3.13t", "perl5.36.0", "bash"}},
        {"gpu", {"libcuda.so.1", "libcublasLt.so.12", "libamdhip64.so.6", "libOpenCL.so.1"}},
        {"other", {"libc.so.6", "libstdc++.so.6", "[vdso]", "site-packages/numpy/_multiarray_umath.so"}},
        {"own", {"solver", "libmesh.so", "libblast.so", "shock", "run.solver"}},
    };
    for (const auto& [kind, names] : files) {
        for (const std::string& name : names) EXPECT_EQ(code_kind("/opt/" + name), kind) << name;
    }
}

TEST(CodeKinds, AnInstalledProgramIsTheUsersButNotAnInstalledLibrary) {
    EXPECT_EQ(code_kind("/usr/bin/pw.x", "h_psi_", "/usr/src/espresso/h_psi.f90"), "own");
    EXPECT_EQ(code_kind("/usr/lib/libxml2.so.2"), "other");
}

TEST(CodeKinds, OfLibcGoByItsFunctions) {
    const std::map<std::string, std::vector<std::string>> functions = {
        {"allocator",
         {"malloc", "__GI___libc_malloc", "_int_free", "_int_malloc", "cfree", "tcache_get", "unlink_chunk"}},
        {"io", {"write", "__GI___libc_write", "_IO_new_file_xsputn", "fsync", "pread64", "unlink", "__isoc99_fscanf"}},
        {"other",
         {"__memmove_avx_unaligned_erms", "freeaddrinfo", "pthread_mutex_lock", "openlog", "libc.so.6+0x1234", "_"}},
    };
    for (const auto& [kind, names] : functions) {
        for (const std::string& name : names) EXPECT_EQ(code_kind("/lib/libc.so.6", name), kind) << name;
    }
}

TEST(CodeKinds, InTheUsersProgramAreTheirsUnlessALibraryReservesTheName) {
    for (const char* name : {"write", "open", "free_energy", "dgemm"})
        EXPECT_EQ(code_kind("/opt/app", name), "own") << name;
    EXPECT_EQ(code_kind("/opt/app", "dgemm_"), "blas");
    EXPECT_EQ(code_kind("/opt/app", "GOMP_parallel"), "openmp");
    EXPECT_EQ(code_kind("/opt/app", "std::vector<int>::push_back"), "other");
    EXPECT_EQ(code_kind("/opt/app", "Eigen::internal::pmul", "/usr/include/eigen3/Eigen/PacketMath.h"), "other");
    EXPECT_EQ(code_kind("/opt/app", "_mm_add_pd", "/opt/gcc/lib/gcc/x86_64-linux-gnu/14/include/emmintrin.h"), "other");
    EXPECT_EQ(code_kind("/opt/app", "exp@plt"), "other");
    EXPECT_EQ(code_kind("/usr/lib/libstdc++.so.6", "operator new"), "allocator");
    EXPECT_EQ(code_kind("/usr/lib/libopenblas.so.0", "malloc"), "blas");
}

TEST(CodeKinds, RustsLibraryAndJavasLauncherAreNotTheUsers) {
    const char* grow = "<alloc::raw_vec::RawVecInner>::try_allocate_in";
    EXPECT_EQ(code_kind("/opt/app", grow, "/rustc/5980/library/alloc/src/raw_vec/mod.rs"), "other");
    EXPECT_EQ(code_kind("/opt/app", grow, ""), "other");
    EXPECT_EQ(code_kind("/opt/app", "__rustc::__rust_alloc", "main.rs"), "other");
    EXPECT_EQ(code_kind("/opt/app", "<alloc::string::String as app::Show>::show", "main.rs"), "own");
    EXPECT_EQ(code_kind("/opt/app", "core::Mesh::refine", ""), "own");
    EXPECT_EQ(code_kind("/opt/jdk/lib/libjli.so", "JavaMain"), "interpreter");
}

TEST(Functions, SayWhetherTheyAreUnnamedFoldedOrARegion) {
    const auto flags = [](const std::string& name) {
        const profile::Function function = classified("/opt/app", name);
        return std::tuple(function.unnamed, function.folded, function.parallel_region);
    };
    EXPECT_EQ(flags("solve"), std::tuple(false, false, false));
    EXPECT_EQ(flags("app+0x1200"), std::tuple(true, false, false));
    EXPECT_EQ(flags("left or right"), std::tuple(false, true, false));
    EXPECT_EQ(flags("solve [OpenMP region 0]"), std::tuple(false, false, true));
}

/// "function:kind@address" of each node, after samples at two addresses that have the same names.
std::vector<std::string> frames_after_two_samples(bool with_addresses) {
    const profile::Module module{"app"};
    const symbols::Site site{&module, {{"solve"}, {"kernel"}}};
    profile::Profile made{.has_addresses = with_addresses};
    profile::Builder builder(made);
    call_tree::CallTree tree(builder);
    const auto callers = tree.extend(profile::Node::kWholeRoot, tree.call(profile::Marker::elided));
    for (const uint64_t address : {16, 24})
        tree.place(tree.extend(callers, tree.call(site, address)), format::OpenMpState::none);
    std::vector<std::string> frames;
    for (profile::NodeId node = profile::Node::kFirst; node < made.nodes.size(); ++node) {
        const profile::Frame& frame = made.frame_at(node);
        frames.push_back(made.function_at(node).name + ":" + traits_of(frame.kind).name + "@" +
                         std::to_string(frame.address));
    }
    return frames;
}

TEST(Frames, OfAnExportedFunctionThatEndedInAJumpComeFromItsCaller) {
    const auto caller_of_unnamed_code = [](const std::string& called) {
        const profile::Module program{"app"};
        const profile::Module library{"libfftw3.so.3"};
        const symbols::Exports exports{[](const std::string& stem) { return stem == "fftw_execute"; }};
        const symbols::Site caller{&program, {{"solve"}}, called};
        const symbols::Site unnamed{.module = &library, .frames = {{"libfftw3.so.3+0x10"}}, .exports = &exports};
        profile::Profile made;
        profile::Builder builder(made);
        call_tree::CallTree tree(builder);
        const auto path = tree.extend(tree.extend(profile::Node::kWholeRoot, tree.call(caller)), tree.call(unnamed));
        const profile::NodeId node = tree.place(path, format::OpenMpState::none).node;
        return made.function_at(made.nodes[node].parent).name;
    };
    EXPECT_EQ(caller_of_unnamed_code("fftw_execute"), "fftw_execute");
    EXPECT_EQ(caller_of_unnamed_code("PyObject_Call"), "solve");
}

TEST(Frames, KeepTheirAddressesOnlyWhereThoseAreAskedFor) {
    EXPECT_THAT(frames_after_two_samples(false),
                testing::ElementsAre("[...]:marker@0", "solve:native@0", "kernel:inlined@0"));
    EXPECT_THAT(frames_after_two_samples(true),
                testing::ElementsAre("[...]:marker@0", "solve:native@16", "kernel:inlined@16", "solve:native@24",
                                     "kernel:inlined@24"));
}

}  // namespace
}  // namespace strobo::test
