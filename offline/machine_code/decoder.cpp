#include "offline/machine_code/decoder.h"

#include <llvm-c/Disassembler.h>
#include <llvm-c/Target.h>
#include <llvm/Config/llvm-config.h>

#include <mutex>
#include <stdexcept>

#include "offline/machine_code/instruction_set.h"

namespace strobo::machine_code {
namespace {

void* new_context(const InstructionSet& set) {
    static std::once_flag registered;
    std::call_once(registered, [] {
        LLVMInitializeX86TargetInfo();
        LLVMInitializeX86TargetMC();
        LLVMInitializeX86Disassembler();
        LLVMInitializeAArch64TargetInfo();
        LLVMInitializeAArch64TargetMC();
        LLVMInitializeAArch64Disassembler();
    });
    // From version 15 on, Arm's extensions need not be listed.
    const char* features = LLVM_VERSION_MAJOR >= 15 && *set.features != '\0' ? "+all" : set.features;
    void* context = LLVMCreateDisasmCPUFeatures(set.triple, "", features, nullptr, 0, nullptr, nullptr);
    if (context == nullptr) throw std::runtime_error(std::string("LLVM has no disassembler for ") + set.triple);
    LLVMSetDisasmOptions(context, LLVMDisassembler_Option_PrintImmHex);
    return context;
}

std::string with_single_spaces(std::string_view text) {
    std::string tidy;
    tidy.reserve(text.size());
    for (const char character : text) {
        if (character > ' ') {
            tidy += character;
        } else if (!tidy.empty() && tidy.back() != ' ') {
            tidy += ' ';
        }
    }
    if (tidy.ends_with(' ')) tidy.pop_back();
    return tidy;
}

}  // namespace

Decoder::Decoder(profile::Architecture architecture)
    : set_(instruction_set(architecture)), context_(new_context(set_), LLVMDisasmDispose) {}

Instruction Decoder::first_of(std::string_view bytes, uint64_t address) const {
    char text[256];
    // LLVM only reads the bytes.
    auto* start = reinterpret_cast<uint8_t*>(const_cast<char*>(bytes.data()));
    const size_t size = LLVMDisasmInstruction(context_.get(), start, bytes.size(), address, text, sizeof text);
    if (size == 0 || size > bytes.size()) {
        const auto skipped = static_cast<uint32_t>(std::min<size_t>(set_.least_size, bytes.size()));
        return {address, skipped, Flow::unknown, {}, "(does not decode)"};
    }
    Instruction instruction{address, static_cast<uint32_t>(size), Flow::next, {}, with_single_spaces(text)};
    set_.find_flow(instruction);
    return instruction;
}

std::vector<Instruction> Decoder::all_of(std::string_view bytes, uint64_t address) const {
    std::vector<Instruction> code;
    code.reserve(bytes.size() / 4);
    for (size_t done = 0; done < bytes.size(); done += code.back().size)
        code.push_back(first_of(bytes.substr(done), address + done));
    return code;
}

}  // namespace strobo::machine_code
