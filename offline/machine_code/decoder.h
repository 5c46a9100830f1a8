#pragma once

#include <memory>

#include "offline/machine_code/instruction.h"
#include "offline/profile/machine_code.h"

namespace strobo::machine_code {

struct InstructionSet;

/// LLVM's disassembler for one architecture, on any host. One thread at a time may use it.
class Decoder {
public:
    explicit Decoder(profile::Architecture architecture);

    /// The first instruction of `bytes`, which must not be empty.
    [[nodiscard]] Instruction first_of(std::string_view bytes, uint64_t address) const;
    [[nodiscard]] std::vector<Instruction> all_of(std::string_view bytes, uint64_t address) const;

private:
    const InstructionSet& set_;
    std::unique_ptr<void, void (*)(void*)> context_;
};

}  // namespace strobo::machine_code
