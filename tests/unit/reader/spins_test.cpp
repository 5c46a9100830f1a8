// Which loops are taken for spins, in the code of several compilers.

#include "offline/machine_code/spin_search.h"
#include "tests/unit/reader/built_files.h"

namespace strobo::test {
namespace {

/// A function's name begins with what it spins on, or with "plain".
const char* const kLoopsThatMaySpin = R"(#ifdef __x86_64__
#define COUNTER __builtin_ia32_rdtsc()
#else
#define COUNTER ({ unsigned long count; __asm__ volatile("mrs %0, cntvct_el0" : "=r"(count)); count; })
#endif
void work(void);
struct node { struct node* next; };
__attribute__((noinline)) double plain_seconds(void) { return COUNTER / 3e9; }
void counter_inline(unsigned long end) { while (COUNTER < end) continue; }
void counter_by_difference(long length) { for (long start = COUNTER, now = start; now - start < length; now = COUNTER) continue; }
__attribute__((noinline)) void counter_in_seconds(double end) { while (plain_seconds() < end) continue; }
void plain_work_for(long length) { for (long start = COUNTER; COUNTER - start < length;) work(); }
void memory_flag(volatile int* flag) { while (!*flag) continue; }
long memory_counting(volatile long* turn, long mine) { long spins = 0; while (*turn != mine) spins++; return spins; }
long plain_timing(int rounds) {
    long most = 0;
    for (int i = 0; i < rounds; i++) { long start = COUNTER; work(); if (COUNTER - start > most) most = COUNTER - start; }
    return most;
}
void plain_until_done(volatile int* done) { while (!*done) work(); }
void plain_until_stopped(volatile int* stops, double* x, int n) { for (int i = 0; i < n && !*stops; i++) x[i] *= 2; }
struct node* plain_chase(struct node* at) { while (at->next) at = at->next; return at; }
const char* plain_search(const char* text) { while (*text > 32) text++; return text; }
void plain_count_down(volatile int* left) { while (--*left > 0) continue; }
int plain_by_a_flag(int* x) { int i = 0; for (_Bool goes_on = 1; goes_on; i++) goes_on = x[i] < 9; return i; }
)";

class SpinsInCode : public BuiltFiles {
protected:
    /// "counter", "memory" or "plain".
    std::string kind_of(const std::string& file, const std::string& function) {
        machine_code::Spins spins;
        open(file).inspect([&](const symbols::Binary::Insides& insides) {
            machine_code::Image image(insides);
            EXPECT_TRUE(machine_code::may_read_counter(insides.file));
            spins =
                machine_code::SpinFinder(image).spins_in(image.extent_at(addresses_of(file, function).at(0)).value());
        });
        return spins.on_counter ? "counter" : spins.on_memory ? "memory" : "plain";
    }
};

TEST_F(SpinsInCode, AreToldFromLoopsThatComputeOrOnlyTimeTheirWork) {
    box_.write("loops.c", kLoopsThatMaySpin);
    for (const std::string compiler : {"gcc", "clang", "aarch64-linux-gnu-gcc"}) {
        for (const char* level : {"-O0", "-O2"}) {
            const std::string file = compiler + level + ".so";
            std::istringstream functions(box_.output_of(
                fmt::format("{0} {1} -shared -fPIC loops.c -o {2} && nm {2} | grep -Eo ' (counter|memory|plain)_.*'",
                            compiler, level, file)));
            int count = 0;
            for (std::string function; functions >> function; ++count)
                EXPECT_EQ(kind_of(file, function), function.substr(0, function.find('_')))
                    << function << " in " << file;
            EXPECT_EQ(count, 14);
        }
    }
}

TEST_F(SpinsInCode, AreFoundAnywhereInABinaryUnlessTheyDoWork) {
    box_.write("loops.c", kLoopsThatMaySpin);
    box_.write("elsewhere.c", "double plain_seconds(void); void wait(double end) { while (plain_seconds() < end); }");
    int files = 0;
    const auto search = [&](const std::string& compile, const machine_code::SymbolNames& foreign_readers = {}) {
        const std::string file = std::to_string(++files) + ".so";
        box_.output_of(compile + " -shared -fPIC -o " + file);
        std::string found;
        open(file).inspect([&](const symbols::Binary::Insides& insides) {
            machine_code::Image image(insides);
            const machine_code::CounterUse use = machine_code::search_for_counter(image, foreign_readers);
            found = fmt::format("{}{}{}", use.has_spin ? "counter " : "",
                                machine_code::has_spin_on_memory(image) ? "memory " : "",
                                use.readers.contains("plain_seconds") ? "reader" : "");
        });
        return found;
    };
    for (const std::string compiler : {"gcc -O0", "gcc -O2 -fno-plt", "clang -O2", "aarch64-linux-gnu-gcc -O2"}) {
        SCOPED_TRACE(compiler);
        const auto without = [&](const char* functions) {
            return fmt::format("grep -vE '{}' loops.c | {} -xc -", functions, compiler);
        };
        EXPECT_EQ(search(without("counter_|memory_")), "reader");
        EXPECT_EQ(search(without("counter_inline|counter_by|memory_")), "counter reader");
        EXPECT_EQ(search(without("seconds|memory_counting")), "counter memory ");
        EXPECT_EQ(search(compiler + " elsewhere.c"), "");
        EXPECT_EQ(search(compiler + " elsewhere.c", {"plain_seconds"}), "counter ");
    }
}

}  // namespace
}  // namespace strobo::test
