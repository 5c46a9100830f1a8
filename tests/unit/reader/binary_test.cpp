// Real ELF files, with binutils as the judge of what lies where.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "offline/symbols/names.h"
#include "tests/unit/reader/built_files.h"

namespace strobo::test {
namespace {

struct Toolchain {
    std::string name, prefix, compile;
};

std::ostream& operator<<(std::ostream& out, const Toolchain& tools) { return out << tools.prefix << tools.compile; }

class BuiltLibrary : public BuiltFiles, public testing::WithParamInterface<Toolchain> {
protected:
    struct Instruction {
        uint64_t function_start, address;
        std::string function, text;
    };

    void SetUp() override {
        const Toolchain& tools = GetParam();
        const std::string source = shell_word(source_dir() / "tests/programs/reader/library.c");
        if (box_.run(fmt::format("{}{} -fsyntax-only {}", tools.prefix, tools.compile, source)).status != 0) {
            GTEST_SKIP() << "this machine has no " << tools.prefix << tools.compile;
        }
        std::istringstream listing(
            box_.output_of(fmt::format("{0}{1} -O2 -g -shared -fPIC {2} -o full.so && {0}strip full.so -o stripped.so "
                                       "&& {0}objdump -dw --no-show-raw-insn full.so",
                                       tools.prefix, tools.compile, source)));
        Instruction instruction;
        for (std::string line; std::getline(listing, line);) {
            if (line.ends_with(">:")) {
                instruction.function_start = std::stoull(line, nullptr, 16);
                instruction.function = line.substr(line.find('<') + 1, line.size() - line.find('<') - 3);
            } else if (line.starts_with(' ') && line.find("nop") == std::string::npos &&
                       line.find("xchg") == std::string::npos) {
                instruction.address = std::stoull(line, nullptr, 16);
                instruction.text = line;
                code_.push_back(instruction);
            }
        }
    }

    /// Each different stack of frames within `hidden`.
    std::set<std::string> lines_in_hidden(symbols::Binary& binary) {
        std::set<std::string> stacks;
        for (const Instruction& instruction : code_) {
            if (!instruction.function.starts_with("hidden")) continue;
            std::string stack;
            for (const auto& frame : binary.site_at(instruction.address).frames) {
                stack += fmt::format("{} {}:{};", frame.function,
                                     std::filesystem::path(frame.line.file).filename().string(), frame.line.number);
            }
            stacks.insert(stack);
        }
        return stacks;
    }

    std::vector<Instruction> code_;
};

TEST_P(BuiltLibrary, WhenStrippedHasNamedStubsAndOneRowForAStaticFunction) {
    symbols::Binary& binary = open("stripped.so");
    std::set<std::string> seen;
    for (const Instruction& instruction : code_) {
        const std::string& function = instruction.function;
        const symbols::Site& site = binary.site_at(instruction.address);
        if (function.starts_with("hidden")) {
            EXPECT_EQ(site.frames[0].function, fmt::format("stripped.so+{:#x}", instruction.function_start));
        } else if (function == "before" || function == "after" || function.ends_with("@plt")) {
            EXPECT_EQ(site.frames[0].function, function) << instruction.text;
        } else {
            EXPECT_THAT(site.frames[0].function,
                        testing::AnyOf("[plt]", function, testing::StartsWith("stripped.so+")));
        }
        seen.insert(function);
        if (function == "after" && instruction.text.find("<MPI_Barrier") != std::string::npos) {
            seen.insert("calls " + binary.site_at((&instruction + 1)->address - 1).callee);
        }
    }
    EXPECT_THAT(seen, testing::IsSupersetOf({"before", "after", "calls MPI_Barrier"}));
}

TEST_P(BuiltLibrary, HasInlinedFramesAndLinesAlsoFromItsOwnDebugFileAndNoOthers) {
    const std::set<std::string> lines = lines_in_hidden(open("full.so"));
    EXPECT_THAT(lines, testing::Contains("hidden library.c:14;inlined library.c:10;"));
    EXPECT_EQ(
        box_.run(fmt::format(
                     "mkdir .debug && {0}objcopy --only-keep-debug full.so .debug/lib.dbg && "
                     "{0}objcopy --add-gnu-debuglink=.debug/lib.dbg stripped.so linked.so && cp linked.so later.so",
                     GetParam().prefix))
            .status,
        0);
    EXPECT_EQ(lines_in_hidden(open("linked.so")), lines);

    EXPECT_EQ(box_.run(fmt::format("{}{} -O0 -g -shared -fPIC {} -o .debug/lib.dbg", GetParam().prefix,
                                   GetParam().compile, shell_word(source_dir() / "tests/programs/reader/library.c")))
                  .status,
              0);
    EXPECT_THAT(lines_in_hidden(open("later.so")), testing::ElementsAre(testing::StartsWith("later.so+0x")));
}

TEST_P(BuiltLibrary, IsFoundWithItsDebugFileWhereItWasMappedAndAmongAnotherUsersKeptFiles) {
    const std::set<std::string> lines = lines_in_hidden(open("full.so"));
    box_.output_of(fmt::format(
        "mkdir real && {0}objcopy --only-keep-debug full.so real/lib.dbg && "
        "{0}objcopy --add-gnu-debuglink=real/lib.dbg stripped.so real/lib.so.1.2 && ln -s /bin/sh moved_link.so",
        GetParam().prefix));
    symbols::Identity identity = identity_of("real/lib.so.1.2");
    identity.real_path = std::exchange(identity.path, box_.path() / "moved_link.so");
    EXPECT_EQ(lines_in_hidden(binaries_.get(identity)), lines);
    EXPECT_EQ(binaries_.get(identity).module().name, "moved_link.so");

    box_.output_of(fmt::format("mkdir kept kept-1001 && touch kept/{0} && mv real/lib.so.1.2 kept-1001/{0}",
                               symbols::kept_name(identity)));
    symbols::Binaries later(box_.path() / "kept", {.inlined = true, .lines = true});
    EXPECT_EQ(lines_in_hidden(later.get(identity)), lines);
}

INSTANTIATE_TEST_SUITE_P(By, BuiltLibrary,
                         testing::Values(Toolchain{"Gcc", "", "gcc"}, Toolchain{"Clang", "", "clang"},
                                         Toolchain{"GccWithoutBuildId", "", "gcc -gdwarf-4 -gz -Wl,--build-id=none"},
                                         Toolchain{"GccWithSplitDwarf", "", "gcc -gsplit-dwarf"},
                                         Toolchain{"GccWithoutPlt", "x86_64-linux-gnu-", "gcc -fno-plt"},
                                         Toolchain{"GccWithLandingPads", "x86_64-linux-gnu-",
                                                   "gcc -fcf-protection -Wl,-z,ibtplt,-z,now"},
                                         Toolchain{"GccForArm", "aarch64-linux-gnu-", "gcc"}),
                         [](const auto& toolchain) { return toolchain.param.name; });

class FoldedFunctions : public BuiltFiles {
protected:
    std::string names_at(const std::string& file, const std::string& function) {
        std::set<std::string> stacks;
        for (const uint64_t address : addresses_of(file, function)) {
            std::string stack;
            for (const auto& frame : open(file).site_at(address).frames) stack += frame.function + ";";
            stacks.insert(stack);
        }
        return stacks.size() == 1 ? *stacks.begin() : testing::PrintToString(stacks);
    }
};

TEST_F(FoldedFunctions, ShowAllTheirNamesAndAliasesDoNot) {
    const std::string source = shell_word(source_dir() / "tests/programs/reader/folded.cpp");
    for (const std::string linker : {"gold", "lld"}) {
        box_.output_of(fmt::format("g++ -O2 -g -fno-ipa-icf -ffunction-sections -fuse-ld={0} -Wl,--icf=all {1} -o {0}",
                                   linker, source));
        EXPECT_EQ(names_at(linker, "zap_cells"), "add_halo or zap_cells;");
        EXPECT_EQ(names_at(linker, "_Z5twiceIj.*"), "twice<int> or twice<unsigned int>;");
        EXPECT_EQ(names_at(linker, "_ZN4GridC1Ev"), "Grid::Grid;");
        EXPECT_EQ(names_at(linker, "solve_"), "SOLVE;");
    }
    box_.output_of(fmt::format("g++ -O2 -g -fno-ipa-icf -fuse-ld=bfd {} -o bfd", source));
    EXPECT_EQ(names_at("bfd", "old_name"), "new_name;");
}

TEST_F(FoldedFunctions, ThatGccFoldedByDefaultShowAllTheirNames) {
    box_.write("m.c",
               "volatile int x;\n"
               "static __attribute__((noinline)) void first(void) { x = 1; }\n"
               "static __attribute__((noinline)) void second(void) { x = 1; }\n"
               "int main(int count, char** words) { if (count > 7) first(); second(); }\n");
    box_.output_of("gcc -O2 m.c -o app");
    EXPECT_EQ(names_at("app", "second"), "first or second;");
}

TEST_F(FoldedFunctions, WhoseSymbolsGoldHasDroppedShowAllTheirNames) {
    box_.write("m.c",
               "volatile int x;\n"
               "static __attribute__((noinline)) void first(void) { x = 1; }\n"
               "static __attribute__((noinline)) void second(void) { x = 1; }\n"
               "int main(int count, char** words) { if (count > 7) first(); second(); }\n");
    box_.output_of("gcc -O2 -g -fno-ipa-icf -ffunction-sections -fuse-ld=gold -Wl,--icf=all m.c -o app");
    EXPECT_EQ(names_at("app", "first|second"), "first or second;");
}

TEST_F(BuiltFiles, NestedFunctionsAndTasksHaveReadableNames) {
    box_.write("m.f90", "subroutine outer(x)\ncall inner\ncontains\nsubroutine inner\nx = 1\nend subroutine\nend\n");
    box_.output_of("gfortran -g -shared -fPIC m.f90 -o m.so");
    EXPECT_EQ(open("m.so").site_at(addresses_of("m.so", "inner").at(0)).frames[0].function, "outer::inner");
    box_.output_of(
        "sed 's/^x = 1/!$omp parallel\\n&\\n!$omp end parallel/' m.f90 >team.f90 && "
        "gfortran -g -fopenmp -shared -fPIC team.f90 -o team.so");
    EXPECT_EQ(open("team.so").site_at(addresses_of("team.so", "inner.*_omp_fn").at(0)).frames[0].function,
              "outer::inner [OpenMP region 0]");
    EXPECT_EQ(symbols::readable_name(".omp_task_entry..2").function, "[OpenMP task 2]");
}

TEST_F(BuiltFiles, TailCallsAreFoundInCodeForAarch64) {
    box_.write("m.c",
               "#define APART __attribute__((noipa)) static\n"
               "APART int leaf(int x) { return x + 1; }\n"
               "APART int inner(int x) { return leaf(x * 3); }\n"
               "APART int outer(int x) { return inner(x * 5); }\n"
               "int top(int x) { return outer(x) + 1; }\n");
    box_.output_of("aarch64-linux-gnu-gcc -O2 -shared -fPIC m.c -o m.so");
    const symbols::Site& leaf = open("m.so").site_at(addresses_of("m.so", "leaf").at(0));
    std::string lost;
    for (const uint64_t address : addresses_of("m.so", "top")) {
        const symbols::Site& site = open("m.so").site_at(address);
        if (site.called_address == 0) continue;
        for (const symbols::Site* one : site.tail_calls->between(site, &leaf)) lost += one->frames[0].function + ";";
    }
    EXPECT_EQ(lost, "outer;inner;");
}

TEST_F(BuiltFiles, AssemblyWithoutSizesIsNamedByItsLabelsUnlessSomeAreStripped) {
    box_.write("kernel.s", ".text\n.globl kernel\nkernel: .fill 64\ninner: .fill 64\n");
    box_.output_of("gcc -shared -Wl,-z,noexecstack kernel.s -o full.so; strip full.so -o stripped.so");
    const uint64_t start = std::stoull(box_.output_of("nm full.so | grep ' T kernel'"), nullptr, 16);
    EXPECT_EQ(open("full.so").site_at(start + 60).frames[0].function, "kernel");
    EXPECT_EQ(open("full.so").site_at(start + 68).frames[0].function, "inner");
    EXPECT_EQ(open("stripped.so").site_at(start + 68).frames[0].function, fmt::format("stripped.so+{:#x}", start + 68));
}

}  // namespace
}  // namespace strobo::test
