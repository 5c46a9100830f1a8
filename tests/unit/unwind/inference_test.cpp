// The reading of machine code, against objdump and against the unwind information of libraries that have it.
#ifdef __x86_64__

#include "collector/unwind/inference.h"

#include <dlfcn.h>
#include <gtest/gtest.h>

#include <sstream>

#include "collector/unwind/libunwind/find_rule.h"
#include "collector/unwind/x86_instruction.h"
#include "tests/unit/unwind/walking.h"

namespace strobo::test {
namespace {

using namespace collector;

struct Listed {
    uintptr_t address;
    size_t size;
    std::string text;
};

/// A loaded library, and what objdump makes of it.
struct Disassembly {
    explicit Disassembly(const char* name) {
        const link_map* map = nullptr;
        dlinfo(dlopen(name, RTLD_NOW), RTLD_DI_LINKMAP, &map);
        std::istringstream lines(Sandbox().output_of("objdump -d -j .text --insn-width=15 " + shell_word(map->l_name)));
        for (std::string line; std::getline(lines, line);) {
            const size_t bytes = line.find(":\t"), text = line.find('\t', bytes + 2);
            if (bytes == std::string::npos || text == std::string::npos) continue;
            const size_t size = (line.find_last_not_of(' ', text - 1) - bytes + 1) / 3;
            instructions.push_back({map->l_addr + std::stoul(line, nullptr, 16), size, line.substr(text + 1)});
        }
        new_unwinder();
        if (!image.find(instructions.at(0).address)) throw std::runtime_error("not loaded");
    }

    std::vector<Listed> instructions;
    Image image;
};

/// The DWARF number of the register that an instruction's text ends in, if a frame can be found by that.
int last_frame_register(const std::string& text) {
    const std::string operands = text.substr(0, text.find_last_not_of(' ', text.find('#') - 1) + 1);
    for (const auto& [name, number] : {std::pair{"bx", 3}, {"bp", 6}, {"sp", 7}}) {
        if (operands.ends_with(std::string("%r") + name) || operands.ends_with(std::string("%e") + name)) return number;
    }
    return -1;
}

TEST(Inference, DecodesSizesAndTargetsAsObjdumpDoes) {
    const Disassembly library("libc.so.6");
    size_t decoded = 0;
    for (const auto& [address, size, text] : library.instructions) {
        const X86Instruction instruction = decode_x86({pointer_to<uint8_t>(address), X86Instruction::kMaxSize});
        // objdump shows fwait as part of the instruction after it.
        if (instruction.size == 0 || text.find("(bad)") != std::string::npos || *pointer_to<uint8_t>(address) == 0x9b)
            continue;
        ++decoded;
        ASSERT_EQ(instruction.size, size) << text;
        const int last = last_frame_register(text);
        const auto only_reads = [&text = text] {
            return std::ranges::any_of(std::array{"cmp ", "test", "push", "call", "jmp", "bt ", "div", "mul", "kmov"},
                                       [&](const char* name) { return text.find(name) != std::string::npos; });
        };
        if (last < 0 || only_reads()) continue;
        ASSERT_TRUE(instruction.to == last || (instruction.spoiled >> last & 1) != 0 || text.starts_with("xchg"))
            << text;
    }
    EXPECT_GT(decoded, 0.999 * library.instructions.size());
}

TEST(Inference, AgreesWithTheUnwindInformationOfTheCLibrary) {
    const Disassembly library("libc.so.6");
    size_t compared = 0, inferred = 0;
    for (size_t i = 1; i < library.instructions.size(); i += 7) {
        const auto& [address, size, text] = library.instructions[i];
        const bool follows_call = library.instructions[i - 1].text.starts_with("call");
        const Rule described =
            find_rule(library.image.tables(), address - (follows_call ? 1 : 0), true, kExtraRegister);
        const bool is_padding =
            !follows_call && (text.find("nop") != std::string::npos || text.starts_with("xchg   %ax"));
        if (described.kind != Rule::Kind::return_on_stack || described.base != kSpRegister || is_padding) continue;
        ++compared;
        const Registers registers{address, 1 << 20, 1 << 24, 1 << 28};
        const Rule rule = infer_rule({registers, follows_call, kExtraRegister, library.image.extent(), 20000});
        if (rule.kind != Rule::Kind::inferred || rule.base != kSpRegister) continue;
        ++inferred;
        // glibc's two multiplication loops from GMP push rbx and rbp without saying so.
        if (described.frame_offset == 8 && rule.frame_offset == 24) continue;
        ASSERT_EQ(rule.frame_offset, described.frame_offset)
            << std::hex << address - library.image.object().bias << ' ' << text;
    }
    EXPECT_GT(inferred, 0.9 * compared);
}

}  // namespace
}  // namespace strobo::test
#endif
