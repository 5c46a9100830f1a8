// x86-64 in AT&T's syntax, where the destination comes last.

#include <algorithm>
#include <cstring>

#include "offline/machine_code/instruction_set.h"

namespace strobo::machine_code {
namespace x86 {
namespace {

using Operands = std::vector<std::string_view>;
using Work = Meaning::Work;

bool is_memory(std::string_view operand) {
    return !operand.starts_with("%st") && (has(operand, "(") || has(operand, ":"));
}

uint16_t vector_bits(std::string_view operand) {
    return operand.starts_with("%zmm")   ? 512
           : operand.starts_with("%ymm") ? 256
           : operand.starts_with("%xmm") ? 128
                                         : 0;
}

/// "%eax" is "rax", and "%ymm3 {%k1}" is "v3". Empty for any other kind of operand.
std::string register_of(std::string_view operand) {
    if (operand.starts_with('*')) operand.remove_prefix(1);
    if (!operand.starts_with('%') || operand.size() < 3 || is_memory(operand)) return "";
    const std::string_view name = operand.substr(1, operand.find(' ') - 1);
    if (vector_bits(operand) != 0) return "v" + std::string(name.substr(3));
    if (name[0] == 'r' && name[1] <= '9') return "r" + std::to_string(leading_number(name.substr(1)));
    if (name[0] == 'k' || name.starts_with("st")) return std::string(name);
    if (name[0] == 'r' || name[0] == 'e') return "r" + std::string(name.substr(1));
    return name.size() == 2 && name[1] != 'i' && name[1] != 'p' ? std::string{'r', name[0], 'x'}
                                                                : "r" + std::string(name.substr(0, 2));
}

/// "8(%rax,%rcx,4)"
Linear address_in(std::string_view operand, const Instruction& instruction) {
    operand.remove_prefix(operand.find(':') + 1);
    const Linear offset = Linear::of(leading_number(operand));
    const size_t open = operand.find('(');
    if (open == std::string_view::npos) return offset;
    Operands parts = split_operands(operand.substr(open + 1, operand.find(')') - open - 1));
    parts.resize(3);
    if (parts[0] == "%rip") return offset.plus(Linear::of(static_cast<int64_t>(instruction.end())));
    return offset.plus(Linear::of(register_of(parts[0])))
        .plus(Linear::of(register_of(parts[1])), parts[2].empty() ? 1 : leading_number(parts[2]));
}

void find_flow(Instruction& instruction) {
    const std::string_view name = instruction.mnemonic();
    const bool is_call = name.starts_with("call");
    if (name.starts_with("ret")) instruction.flow = Flow::exit;
    if (name.starts_with("ud") || name == "hlt" || name == "int3") instruction.flow = Flow::trap;
    if (!is_call && !name.starts_with('j') && !name.starts_with("loop") && name != "xbegin") return;
    const std::string_view operand = std::string_view(instruction.text).substr(instruction.text.rfind(' ') + 1);
    if (has(instruction.text, "*")) {
        instruction.flow = is_call ? Flow::call : Flow::indirect_jump;
        return;
    }
    instruction.flow = is_call ? Flow::call : name.starts_with("jmp") ? Flow::jump : Flow::branch;
    set_target(instruction, instruction.end() + leading_number(operand));
}

/// `name` has no leading "v".
void find_vector_work(std::string_view name, const Operands& operands, Meaning& meaning) {
    const std::string_view type = name.substr(name.size() - std::min<size_t>(name.size(), 2));
    const bool is_scalar = is_one_of(type, "ss sd sh");
    const bool is_arithmetic = starts_with_one_of(
        name,
        "add sub mul div sqrt min max rcp rsqrt round rndscale hadd hsub dp fm fnm fcm cmp comi ucomi scalef "
        "getexp getmant range reduce exp2");
    meaning.bytes = type == "ss" || name == "movd" ? 4 : type == "sd" || name == "movq" ? 8 : meaning.bits / 8;
    meaning.gathers = has(name, "gather") || has(name, "scatter");
    if (name.starts_with("cvt")) {
        const bool converts_one = has(name, "sd") || has(name, "ss") || has(name, "sh");
        meaning.work = converts_one ? Work::scalar_float : Work::vector_float;
        meaning.operation = "cvt";
        if (converts_one) meaning.bytes = 8;
    } else if (is_arithmetic) {
        meaning.work = is_scalar ? Work::scalar_float : Work::vector_float;
        meaning.operation = name.substr(0, std::min(name.find_first_of("123"), name.size() - 2));
    } else if (starts_with_one_of(name, "padd psub pmul pmadd pmin pmax pavg pabs psad pdp psll psrl psra popcnt") ||
               (name.starts_with("pcmp") && operands.size() > 1 && operands[0] != operands[1])) {
        meaning.work = Work::vector_integer;
    } else if (meaning.address && !meaning.address->terms.empty() &&
               (meaning.gathers || starts_with_one_of(name, "movap movup movdq movnt maskmov pmaskmov"))) {
        meaning.work = Work::vector_move;
    }
}

std::optional<Linear> linear_result(std::string_view name, const Operands& operands, const Instruction& instruction) {
    const auto value_of = [](std::string_view operand) {
        return operand.starts_with('$') ? Linear::of(leading_number(operand)) : Linear::of(register_of(operand));
    };
    const Linear last = value_of(operands.back());
    if (name.starts_with("lea")) return address_in(operands[0], instruction);
    if (std::ranges::any_of(operands, is_memory)) return std::nullopt;
    if (name.starts_with("mov")) return value_of(operands[0]);
    if (is_one_of(name, "addq addl")) return last.plus(value_of(operands[0]));
    if (is_one_of(name, "subq subl")) return last.plus(value_of(operands[0]), -1);
    if (is_one_of(name, "incq incl decq decl")) return last.plus(Linear::of(name[0] == 'i' ? 1 : -1));
    if (!operands[0].starts_with('$')) return std::nullopt;
    const int64_t number = leading_number(operands[0]);
    if (is_one_of(name, "shlq shll")) return Linear().plus(last, int64_t{1} << (number & 31));
    if (name.starts_with("imul") && operands.size() == 3) return Linear().plus(value_of(operands[1]), number);
    return std::nullopt;
}

void find_addends(std::string_view name, const Operands& operands, Meaning& meaning) {
    if (starts_with_one_of(name, "add min max")) {
        meaning.addends = meaning.reads;
    } else if (name.starts_with("sub") && operands.size() > 1) {
        meaning.addends = {register_of(operands[1])};
    } else if (starts_with_one_of(name, "fmadd fnmadd") && operands.size() == 3) {
        // The digits give the order of the factors and the addend, counting from the destination.
        meaning.addends = {register_of(operands[has(name, "231") ? 2 : has(name, "132") ? 1 : 0])};
    }
}

void find_accesses(std::string_view name, bool has_own_destination, const Operands& operands, Meaning& meaning) {
    const bool only_compares = is_one_of(name.substr(0, name.size() - 1), "cmp test bt push") ||
                               starts_with_one_of(name, "comi ucomi ptest prefetch call j") ||
                               (meaning.divides && !meaning.touches_vectors);
    const bool has_one_input = starts_with_one_of(name, "sqrt cvt round rndscale rcp rsqrt");
    const bool overwrites = has_own_destination || has_one_input || starts_with_one_of(name, "mov lea set pop");
    const bool clears = has(name, "xor") && operands.size() > 1 && operands[0] == operands[1];
    for (size_t at = 0; at < operands.size(); ++at) {
        const bool is_written = at + 1 == operands.size() && !only_compares;
        // The middle operand of these only supplies the upper part of a scalar result.
        const bool is_filler = has_one_input && operands.size() > 2 && at + 2 == operands.size();
        const bool is_read = !clears && !is_filler && (!is_written || !overwrites);
        if (is_memory(operands[at]) && meaning.address) meaning.loads = is_read, meaning.stores = is_written;
        const std::string named = register_of(operands[at]);
        if (!named.empty() && is_read) meaning.reads.push_back(named);
        if (!named.empty() && is_written) meaning.writes.push_back(named);
    }
}

Meaning meaning_of(const Instruction& instruction) {
    std::string_view name = instruction.mnemonic();
    const Operands operands = instruction.operands();
    Meaning meaning;
    if (name == "fsqrt") meaning = {.work = Work::scalar_float, .takes_root = true};
    if (name.starts_with("rdtsc")) meaning = {.reads_counter = true, .writes = {"rax", "rdx"}};
    if (operands.empty() || name.starts_with("nop")) return meaning;
    for (const std::string_view operand : operands) {
        meaning.bits = std::max(meaning.bits, vector_bits(operand));
        if (is_memory(operand) && !name.starts_with("lea")) meaning.address = address_in(operand, instruction);
    }
    meaning.touches_vectors = meaning.bits != 0;
    const bool is_avx = name.starts_with('v');
    if (is_avx) name.remove_prefix(1);
    if (meaning.touches_vectors) {
        find_vector_work(name, operands, meaning);
    } else if (starts_with_one_of(name, "fadd fsub fmul fdiv fcom fucom fiadd fisub fimul fidiv")) {
        meaning.work = Work::scalar_float;
    } else {
        meaning.result = linear_result(name, operands, instruction);
    }
    meaning.divides = has(name, "div");
    meaning.takes_root = name.starts_with("sqrt");
    meaning.moves = name.starts_with("mov");
    find_accesses(name, is_avx ? !name.starts_with('f') : name.starts_with("imul") && operands.size() == 3, operands,
                  meaning);
    if (!meaning.touches_vectors && meaning.divides) meaning.writes = {"rax", "rdx"}, meaning.reads.emplace_back("rax");
    if (meaning.touches_vectors) find_addends(name, operands, meaning);
    return meaning;
}

/// From the "cmp $N" and "ja" that guard a table.
std::optional<uint64_t> case_count(const std::vector<const Instruction*>& before) {
    auto at = std::ranges::find(before, Flow::branch, &Instruction::flow);
    if (at == before.end() || !is_one_of((*at)->mnemonic(), "ja jae")) return std::nullopt;
    const uint64_t extra = (*at)->mnemonic() == "ja" ? 1 : 0;
    while (++at != before.end() && starts_with_one_of((*at)->mnemonic(), "mov lea vmov")) continue;
    if (at == before.end() || !starts_with_one_of((*at)->mnemonic(), "cmp sub") || !has((*at)->text, "$"))
        return std::nullopt;
    return leading_number((*at)->operands()[0]) + extra;
}

std::optional<uint64_t> address_loaded_by(const Instruction& instruction) {
    constexpr uint32_t kItsSize = 7;
    if (instruction.size != kItsSize || !instruction.text.starts_with("leaq") || !has(instruction.text, "(%rip)"))
        return std::nullopt;
    return address_in(instruction.operands()[0], instruction).constant;
}

std::vector<JumpTable> jump_tables(std::span<const Instruction> code, size_t jump) {
    constexpr uint64_t kMostCases = 4096;
    constexpr size_t kLongestSequence = 16, kMostCandidates = 16;
    const std::vector<const Instruction*> before = leading_to(code, jump, kLongestSequence);
    const std::optional<uint64_t> count = case_count(before);
    JumpTable table{.most_entries = std::min(count.value_or(kMostCases), kMostCases),
                    .is_count_known = count.has_value()};
    const std::string destination = register_of(code[jump].operands().at(0));
    const auto last_write = std::ranges::find_if(
        before, [&](const Instruction* one) { return std::ranges::count(meaning_of(*one).writes, destination) > 0; });
    if (!destination.empty() && last_write == before.end()) return {};
    const Instruction& source = destination.empty() ? code[jump] : **last_write;
    const Meaning meaning = meaning_of(source);
    // Code at a fixed address has a table of addresses, and other code one of distances from the table.
    if (meaning.address && has(source.text, "(,") && has(source.text, ",8)")) {
        table.address = meaning.address->constant;
        table.entry_bytes = 8;
        return {table};
    }
    if (!meaning.result || meaning.result->terms.size() != 2) return {};
    std::vector<uint64_t> all_addresses;
    std::vector<JumpTable> tables;
    table.entry_bytes = 4;
    table.is_signed = true;
    for (const Instruction* one : nearest_first(code, jump)) {
        const std::optional<uint64_t> address = address_loaded_by(*one);
        if (!address) continue;
        all_addresses.push_back(table.address = table.origin = *address);
        if (meaning.result->terms.contains(register_of(one->operands().back()))) tables.push_back(table);
        // A large function has thousands of such jumps. The other addresses only show where a table ends.
        if (count && tables.size() == kMostCandidates) break;
    }
    for (JumpTable& one : tables) {
        for (const uint64_t other : all_addresses) {
            if (other > one.address) one.most_entries = std::min(one.most_entries, (other - one.address) / 4);
        }
    }
    return tables;
}

bool leaves_frame(const Instruction& instruction) {
    return starts_with_one_of(instruction.text, "popq leave") ||
           (instruction.text.starts_with("addq") && instruction.text.ends_with("%rsp")) ||
           (instruction.flow == Flow::indirect_jump && has(instruction.text, "(%rip)"));
}

bool sets_frame_pointer(const Instruction& instruction) { return instruction.text == "movq %rsp, %rbp"; }

/// The bytes of rdtsc and rdtscp also occur across other instructions, so a shift that joins its halves must follow.
void find_counter_readings(std::string_view code, uint64_t address, std::vector<uint64_t>& found) {
    constexpr size_t kReach = 32;
    for (size_t shift = code.find('\xc1', 1); shift < code.size(); shift = code.find('\xc1', shift + 1)) {
        if (shift + 2 >= code.size() || (code[shift + 1] & 0xf8) != 0xe0 || code[shift + 2] != 32) continue;
        const std::string_view before = code.substr(0, shift).substr(shift - std::min(shift, kReach));
        if (has(before, "\x0f\x31") || has(before, "\x0f\x01\xf9")) found.push_back(address + shift);
    }
}

void find_short_loops(std::string_view code, uint64_t address, std::vector<uint64_t>& found) {
    for (size_t at = 0; at + 1 < code.size(); ++at) {
        const bool is_short_jump = (code[at] & 0xf0) == 0x70 || code[at] == '\xeb';
        const auto distance = static_cast<int8_t>(code[at + 1]);
        if (is_short_jump && distance < -2 && distance >= -kLongestShortLoop) found.push_back(address + at);
    }
}

void find_calls(std::string_view code, uint64_t address, std::vector<PossibleCall>& found) {
    for (size_t at = 1; at + 5 <= code.size(); ++at) {
        const bool is_direct = code[at] == '\xe8';
        if (!is_direct && (code[at] != '\x15' || code[at - 1] != '\xff')) continue;
        int32_t distance = 0;
        std::memcpy(&distance, &code[at + 1], sizeof distance);
        found.push_back({address + at + 4, is_direct ? address + at + 5 + distance : 0});
    }
}

}  // namespace
}  // namespace x86

const InstructionSet kX86{"x86_64-linux-gnu",
                          "",
                          1,
                          "rsp",
                          "rbp",
                          x86::find_flow,
                          x86::meaning_of,
                          x86::jump_tables,
                          x86::leaves_frame,
                          x86::sets_frame_pointer,
                          x86::find_counter_readings,
                          x86::find_short_loops,
                          x86::find_calls};

}  // namespace strobo::machine_code
