// One program with its debug information in every form. addr2line is the judge of the plain form, and that of the
// others.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/unit/reader/built_files.h"

namespace strobo::test {
namespace {

struct DebugForm {
    std::string name, compiler, options;
    std::string then = "true";  ///< What is done to `app` once it is linked.
};

std::ostream& operator<<(std::ostream& out, const DebugForm& form) { return out << form.name; }

class TwoUnits : public BuiltFiles {
protected:
    /// Builds FOLDER/app. Debug options change neither its code nor its addresses.
    void build(const std::string& folder, const DebugForm& form) const {
        box_.output_of(fmt::format(
            "set -e; mkdir -p {0}/objects; cd {0}; cp {1} a.cpp; {{ echo '#define SECOND_UNIT'; cat a.cpp; }} >b.cpp; "
            "for unit in a b; do {2} -O2 -g {3} -c $unit.cpp -o objects/$unit.o; done; "
            "{2} -Wl,--build-id objects/?.o -o app; {4}",
            folder, shell_word(source_dir() / "tests/programs/reader/two_units.cpp"), form.compiler, form.options,
            form.then));
    }

    /// What is known of each byte of the program's own functions.
    std::vector<std::string> frames_in(symbols::Binary& binary) const {
        std::vector<std::string> all;
        for (const uint64_t address : addresses_of("plain/app", "main|smooth|refine")) {
            std::string& text = all.emplace_back();
            for (const auto& frame : binary.site_at(address).frames) {
                text += fmt::format("{} {} {};", frame.function, place_of(frame.definition), place_of(frame.line));
            }
        }
        return all;
    }
};

class DebugForms : public TwoUnits, public testing::WithParamInterface<DebugForm> {};

TEST_P(DebugForms, GiveTheFramesAndLinesOfThePlainForm) {
    build("plain", {.compiler = GetParam().compiler});
    build("other", GetParam());
    const std::vector<std::string> expected = frames_in(open("plain/app"));
    EXPECT_THAT(
        expected,
        testing::Contains(testing::ContainsRegex("^smooth b.cpp:25 b.cpp:27;mesh::Cell::weight b.cpp:12 b.cpp:17;$")));

    // A profile's own copy has nothing beside it.
    const symbols::Identity identity = identity_of("other/app");
    box_.output_of("mkdir kept; mv other/app kept/" + symbols::kept_name(identity));
    symbols::Binary& binary = binaries_.get(identity);
    EXPECT_EQ(frames_in(binary), expected);
    EXPECT_EQ(binary.debug_findings().problem, "");
}

const std::string kToDebugFile =
    "objcopy --only-keep-debug --compress-debug-sections=zstd app app.dbg; objcopy -S --add-gnu-debuglink=app.dbg app";
const std::string kThroughDwz = "cp app twin; dwz -r -m objects/common app twin; readelf -wi app | grep 'alt 0x'";

INSTANTIATE_TEST_SUITE_P(
    As, DebugForms,
    testing::Values(
        DebugForm{"Zstd", "g++", "", "objcopy --compress-debug-sections=zstd app"},
        DebugForm{"Zlib", "clang++", "", "objcopy --compress-debug-sections=zlib app"},
        DebugForm{"Zdebug", "g++", "", "objcopy --compress-debug-sections=zlib-gnu app"},
        DebugForm{"ZstdInADebugFile", "g++", "", kToDebugFile},
        DebugForm{"GccSplit4", "g++", "-gsplit-dwarf -gdwarf-4"},
        DebugForm{"GccSplit64Bit", "g++", "-gsplit-dwarf -gdwarf64"},
        DebugForm{"GccSplitWithTypeUnitsAndZstd", "g++", "-gsplit-dwarf -fdebug-types-section",
                  "for file in objects/*.dwo; do objcopy --compress-debug-sections=zstd $file; done"},
        DebugForm{"GccSplitAndRemapped", "g++", "-gsplit-dwarf -ffile-prefix-map=$PWD=/no/such/folder"},
        DebugForm{"ClangSplitAndRemapped", "clang++", "-gsplit-dwarf -fdebug-prefix-map=$PWD=."},
        DebugForm{"ClangSplit4WithInlining", "clang++ -ffunction-sections",
                  "-gsplit-dwarf -gdwarf-4 -fsplit-dwarf-inlining"},
        DebugForm{"ClangSplitWithinObjects", "clang++", "-gsplit-dwarf=single"},
        DebugForm{"GnuPackage", "g++", "-gsplit-dwarf -gdwarf-4", "dwp -e app; rm -r objects; " + kToDebugFile},
        DebugForm{"LlvmPackage", "clang++", "-gsplit-dwarf", "llvm-dwp -e app -o app.dwp; rm -r objects"},
        DebugForm{"Dwz", "g++", "", kThroughDwz},
        DebugForm{"DwzOfDwarf5", "g++", "", "cp app twin; dwz -5 -m common app twin; readelf -wa app | grep ref_sup"},
        DebugForm{"DwzAndZstd", "g++", "",
                  kThroughDwz + "; objcopy --compress-debug-sections=zstd objects/common; " + kToDebugFile}),
    [](const auto& form) { return form.param.name; });

TEST_F(TwoUnits, HaveTheirLinesInStrictDwarf2) {
    build("plain", {.compiler = "g++"});
    build("strict", {.compiler = "g++", .options = "-gdwarf-2 -gstrict-dwarf"});
    for (const uint64_t address : addresses_of("plain/app", "main|smooth|refine")) {
        EXPECT_EQ(place_of(open("strict/app").site_at(address).frames.back().line),
                  place_of(open("plain/app").site_at(address).frames.back().line));
    }
}

TEST_F(TwoUnits, HaveTheLinesThatLlvmsAddr2lineGives) {
    for (const std::string compiler : {"g++", "clang++"}) {
        build(compiler, {.compiler = compiler});
        symbols::Binary& binary = open(compiler + "/app");
        std::string addresses;
        std::string lines;
        for (const uint64_t address : addresses_of(compiler + "/app", "main|smooth|refine")) {
            addresses += fmt::format(" {:#x}", address);
            const auto& frames = binary.site_at(address).frames;
            for (auto frame = frames.rbegin(); frame != frames.rend(); ++frame) lines += place_of(frame->line) + "\n";
        }
        EXPECT_EQ(lines, box_.output_of(fmt::format("llvm-addr2line -is -e {}/app {} | sed 's/ (.*//; s/.*:0$/:0/'",
                                                    compiler, addresses)));
    }
}

TEST_F(TwoUnits, SayWhyTheirDebugInformationCannotBeReadAndTakeNoOthers) {
    const auto patch = [](int offset, const char* bytes) {
        return fmt::format(
            "objcopy --compress-debug-sections=zstd app; start=$(objdump -h app | awk '/debug_info/ {{print $6}}'); "
            "printf '{}' | dd of=app bs=1 seek=$((0x$start + {})) conv=notrunc",
            bytes, offset);
    };
    const std::string other_unit = "; sed s/weight/wrong_/ b.cpp >c.cpp; g++ -O2 -g ";
    build("plain", {.compiler = "g++"});
    for (const auto& [form, problem] : std::vector<std::pair<DebugForm, std::string>>{
             {{"a", "g++", "-gsplit-dwarf", "rm objects/*.dwo"}, "a/objects/a.dwo is missing"},
             {{"b", "g++", "-gsplit-dwarf", "true" + other_unit + "-gsplit-dwarf -c c.cpp -o objects/b.o"},
              "b.dwo is from another build"},
             {{"c", "g++", "", patch(0, "X")}, ".debug_info is compressed by an unknown method"},
             {{"d", "g++", "", patch(24, "XXXX")}, ".debug_info is damaged"},
             {{"e", "g++", "", kThroughDwz + "; rm objects/common"}, "objects/common is missing"},
             {{"f", "g++", "", kToDebugFile + other_unit + "-shared c.cpp -o app.dbg"},
              "app.dbg is from another build"},
             {{"g", "g++", "", kToDebugFile + "; truncate -s -100 app.dbg"}, "app.dbg is cut short"}}) {
        build(form.name, form);
        symbols::Binary& binary = open(form.name + "/app");
        EXPECT_THAT(frames_in(binary), testing::Each(testing::Not(testing::HasSubstr("wrong_"))));
        EXPECT_THAT(binary.debug_findings().problem, testing::HasSubstr(problem));
    }
}

TEST_F(BuiltFiles, DiscardedCodeLendsItsLinesToNoOtherCode) {
    // The discarded function is left at address 0, and is long enough to reach the code that stays.
    std::string source = "volatile int x;\nvoid discarded(void) {\n";
    for (int i = 0; i < 2000; ++i) source += "x = 1;\n";
    box_.write("m.c", source + "}\nint main(void) { x = 2; x = 3; x = 4; x = 5; return x; }\n");
    for (const std::string linker : {"bfd", "gold", "lld"}) {
        box_.output_of(
            fmt::format("gcc -O1 -g -fPIE -pie -ffunction-sections -Wl,--gc-sections -fuse-ld={0} m.c -o {0}", linker));
        std::set<std::string> seen;
        for (const uint64_t address : addresses_of(linker, "main|_start")) {
            const auto& frame = open(linker).site_at(address).frames.back();
            seen.insert(frame.function + " " + place_of(frame.line));
        }
        EXPECT_THAT(seen, testing::ElementsAre("_start :0", "main m.c:2004")) << linker;
    }
}

}  // namespace
}  // namespace strobo::test
