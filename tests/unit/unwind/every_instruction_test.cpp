// The walk from each instruction that a program executes, against the true stack.
#ifdef __x86_64__

#include <dlfcn.h>
#include <gmock/gmock.h>
#include <sys/mman.h>

#include <complex>

#include "tests/unit/unwind/stepping.h"
#include "tests/unit/unwind/walking.h"

namespace strobo::test {
namespace {

void do_nothing() {}

Tally step_through_shapes(const Library& library) {
    auto* all_shapes = library.function<void(size_t, Callback*)>("all_shapes");
    return walk_at_every_instruction([&] { all_shapes(40, do_nothing); });
}

void expect_exact(const Tally& tally, size_t least_steps) {
    EXPECT_GE(tally.steps, least_steps);
    EXPECT_EQ(tally.wrong, 0) << tally.first_wrong;
    EXPECT_EQ(tally.exact, tally.steps) << tally.first_inexact;
}

// Each call between the library's functions is bound lazily, so the loader's resolver is stepped through as well.
TEST(EveryInstruction, OfRealignedFramesHasItsWholeStack) {
    for (const char* compiler : {"gcc -O0", "gcc -O2", "gcc -Os -mforce-drap", "gcc -O2 -fstack-clash-protection",
                                 "gcc -O2 -fno-omit-frame-pointer -mstackrealign", "clang -O2"}) {
        SCOPED_TRACE(compiler);
        expect_exact(step_through_shapes(Library(std::string(compiler) + " -Wl,-z,lazy", "frames.c")), 3000);
    }
}

TEST(EveryInstruction, OfFortranWithAutomaticArraysHasItsWholeStack) {
    if (!__builtin_cpu_supports("avx2")) GTEST_SKIP() << "this CPU has no AVX2";
    const Library library("gfortran -Ofast -mavx2 -fno-inline", "frames.f90",
                          "readelf -wf library.so | grep -q 'def_cfa: r10'");
    expect_exact(step_through_shapes(library), 300);
}

TEST(EveryInstruction, OfCompiledCodeWithoutUnwindInformationHasItsWholeStack) {
    for (const char* compiler : {"gcc -O0", "gcc -O2", "gcc -Os", "gcc -O2 -fstack-clash-protection", "clang -O0",
                                 "clang -O2 -fstack-clash-protection"}) {
        SCOPED_TRACE(compiler);
        const std::string flags = " -fno-asynchronous-unwind-tables -fno-jump-tables -Wl,-z,now";
        expect_exact(step_through_shapes(Library(compiler + flags, "frames.c")), 500);
    }
}

TEST(EveryInstruction, BeforeAComputedJumpWithoutUnwindInformationHasNoFalseCaller) {
    const Tally tally = step_through_shapes(Library("gcc -O2 -fno-asynchronous-unwind-tables -Wl,-z,now", "frames.c"));
    EXPECT_LT(tally.exact, tally.steps);
    EXPECT_EQ(tally.wrong, 0) << tally.first_wrong;
}

TEST(EveryInstruction, OfAssemblyHasItsWholeStack) {
    const Library library("gcc", "kernels.s");
    for (const char* name : {"keeps_sp_in_rbx", "keeps_sp_in_frame", "describes_sp_in_frame", "describes_sp_in_r12",
                             "keeps_return_in_register", "has_dead_end"}) {
        SCOPED_TRACE(name);
        auto* kernel = library.function<void(Callback*)>(name);
        expect_exact(walk_at_every_instruction([&] { kernel(do_nothing); }), 30);
    }
}

TEST(EveryInstruction, OfGeneratedCodeWithoutAFramePointerHasItsWholeStack) {
    auto* pages = static_cast<uint8_t*>(mmap(nullptr, 8192, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    // The second function takes the place of the first. Both end where their mapping does.
    for (const uint8_t frame : {0x40, 0x60}) {
        const uint8_t code[] = {
            0x55,                     // push %rbp
            0x31, 0xed,               // xor %ebp, %ebp
            0x48, 0x83, 0xec, frame,  // sub $frame, %rsp
            0xff, 0xd7,               // call *%rdi
            0x48, 0x83, 0xc4, frame,  // add $frame, %rsp
            0x5d,                     // pop %rbp
            0xc3,                     // ret
        };
        ASSERT_EQ(mprotect(pages, 4096, PROT_READ | PROT_WRITE), 0);
        uint8_t* start = std::copy_backward(std::begin(code), std::end(code), pages + 4096);
        ASSERT_EQ(mprotect(pages, 4096, PROT_READ | PROT_EXEC), 0);
        expect_exact(walk_at_every_instruction([&] { reinterpret_cast<void (*)(Callback*)>(start)(do_nothing); }), 30);
    }
    munmap(pages, 8192);
}

/// Products, triangular solves and vector routines. An odd `size` leaves remainders, which have code of their own.
template <typename Number>
void step_through_blas(void* blas, char letter, int size) {
    const auto routine = [&](const std::string& name) {
        return reinterpret_cast<void (*)(...)>(dlsym(blas, (letter + name + '_').c_str()));
    };
    const auto gemm = routine("gemm"), trmm = routine("trmm"), trsm = routine("trsm"), gemv = routine("gemv");
    const auto copy = routine("copy"), swap = routine("swap");
    int step = 1;
    Number one = 1;
    std::vector<Number> a(size * size, one), b = a, c = a;
    const auto job = [&] {
        gemm("N", "T", &size, &size, &size, &one, a.data(), &size, b.data(), &size, &one, c.data(), &size);
        trmm("L", "U", "N", "N", &size, &size, &one, a.data(), &size, b.data(), &size);
        trsm("R", "L", "N", "U", &size, &size, &one, a.data(), &size, b.data(), &size);
        gemv("T", &size, &size, &one, a.data(), &size, b.data(), &step, &one, c.data(), &step);
        copy(&size, a.data(), &step, c.data(), &step);
        swap(&size, a.data(), &step, c.data(), &step);
    };
    job();  // The first call sets up buffers.
    SCOPED_TRACE(letter);
    expect_exact(walk_at_every_instruction(job), 10000);
}

TEST(EveryInstruction, OfOpenBlasHasItsWholeStack) {
    if (!__builtin_cpu_supports("avx2")) GTEST_SKIP() << "this CPU has no AVX2";
    for (const char* core : {"Haswell", "Zen"}) {
        SCOPED_TRACE(core);
        setenv("OPENBLAS_CORETYPE", core, 1);
        void* blas = dlopen("/usr/lib/x86_64-linux-gnu/openblas-serial/libopenblas.so.0", RTLD_NOW);
        ASSERT_NE(blas, nullptr) << dlerror();
        ASSERT_STREQ(reinterpret_cast<const char* (*)()>(dlsym(blas, "openblas_get_corename"))(), core);
        step_through_blas<float>(blas, 's', 15);
        step_through_blas<double>(blas, 'd', 13);
        step_through_blas<std::complex<float>>(blas, 'c', 7);
        step_through_blas<std::complex<double>>(blas, 'z', 7);
        dlclose(blas);
    }
}

}  // namespace
}  // namespace strobo::test
#endif
