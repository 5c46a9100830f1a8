// aarch64 with NEON and SVE. The destination comes first.

#include <algorithm>
#include <cctype>
#include <cstring>

#include "offline/machine_code/instruction_set.h"

namespace strobo::machine_code {
namespace arm {
namespace {

using Operands = std::vector<std::string_view>;
using Work = Meaning::Work;

/// "w3" is "x3", and "d3", "v3.2d" and "z3.d" are "v3". Empty for any other kind of operand, and for xzr.
std::string register_of(std::string_view operand) {
    if (operand == "sp") return "sp";
    if (operand.size() < 2 || std::isdigit(operand[1]) == 0) return "";
    const std::string number = std::to_string(leading_number(operand.substr(1)));
    if (operand[0] == 'x' || operand[0] == 'w') return "x" + number;
    return has("bhsdqvz", operand.substr(0, 1)) ? "v" + number : "";
}

/// What is between the brackets of "[x0, #8]!" or "{ v0.2d, v1.2d }".
Operands inside(std::string_view operand) { return split_operands(operand.substr(1, operand.find_first_of("]}") - 1)); }

/// 0 for a scalar, and for one element of a vector.
uint16_t vector_bits(std::string_view operand) {
    if (operand.starts_with("{ ")) operand.remove_prefix(2);
    if (register_of(operand).empty() || operand.ends_with(']')) return 0;
    if (operand[0] == 'z') return profile::kScalableBits;
    if (operand[0] != 'v') return operand[0] == 'q' ? 128 : 0;
    return has(operand, ".2s") || has(operand, ".4h") || has(operand, ".8b") ? 64 : 128;
}

/// The sum of operands such as "x0, w1, sxtw #3".
Linear sum_of(std::span<const std::string_view> operands, int64_t sign_of_second = 1) {
    const auto value_of = [&](size_t at) {
        if (at >= operands.size()) return Linear();
        return operands[at].starts_with('#') ? Linear::of(leading_number(operands[at]))
                                             : Linear::of(register_of(operands[at]));
    };
    const size_t mark = operands.size() > 2 ? operands[2].find('#') : std::string_view::npos;
    const int64_t shift = mark != std::string_view::npos ? leading_number(operands[2].substr(mark)) : 0;
    return value_of(0).plus(value_of(1), sign_of_second * (int64_t{1} << (shift & 31)));
}

void find_flow(Instruction& instruction) {
    const std::string_view name = instruction.mnemonic();
    if (name.starts_with("ret")) instruction.flow = Flow::exit;
    if (is_one_of(name, "brk udf hlt")) instruction.flow = Flow::trap;
    if (is_one_of(name, "br braa brab braaz brabz")) instruction.flow = Flow::indirect_jump;
    if (name.starts_with("blr") || name == "bl") instruction.flow = Flow::call;
    if (name == "b") instruction.flow = Flow::jump;
    if (starts_with_one_of(name, "b. bc. cbz cbnz tbz tbnz")) instruction.flow = Flow::branch;
    if (name == "bl" || instruction.flow == Flow::jump || instruction.flow == Flow::branch)
        set_target(instruction, instruction.address + leading_number(instruction.operands().back()));
}

void find_work(std::string_view name, Meaning& meaning) {
    const bool only_moves = is_one_of(name, "fmov fneg fabs fcsel fdup fcpy");
    if ((name.starts_with('f') && !only_moves) || name.ends_with("cvtf") || starts_with_one_of(name, "bfd bfml bfmm")) {
        meaning.work = meaning.bits != 0 ? Work::vector_float : Work::scalar_float;
        const bool is_fused = starts_with_one_of(name, "fml fmad fms fnml fnma fnms");
        meaning.operation = is_fused ? "fma" : name;
    } else if (meaning.bits != 0 && meaning.address) {
        meaning.work = Work::vector_move;
    } else if (meaning.bits != 0 && !only_moves &&
               !starts_with_one_of(name, "mov mvn dup ins and orr eor bi bsl ext zip uzp trn tbl rev sel")) {
        meaning.work = Work::vector_integer;
    }
    meaning.divides = has(name, "div");
    meaning.takes_root = name == "fsqrt";
}

/// `memory` indexes the operand in square brackets. The registers that are loaded or stored come before it.
void find_transfer(std::string_view name, const Operands& operands, size_t memory, Meaning& meaning) {
    const Operands parts = inside(operands[memory]);
    meaning.address = sum_of(parts);
    meaning.gathers = std::ranges::any_of(parts, [](std::string_view part) { return part.starts_with('z'); });
    meaning.stores = name.starts_with("st");
    meaning.loads = !meaning.stores;
    meaning.moves = true;
    for (const std::string_view operand : std::span(operands).first(memory)) {
        for (const std::string_view one : operand.starts_with('{') ? inside(operand) : Operands{operand}) {
            const std::string named = register_of(one);
            if (named.empty()) continue;
            (meaning.stores ? meaning.reads : meaning.writes).push_back(named);
            meaning.bytes += one[0] == 's' || one[0] == 'w' ? 4 : one[0] == 'd' || one[0] == 'x' ? 8 : 16;
        }
    }
    const std::string base = parts.empty() ? "" : register_of(parts[0]);
    if (operands[memory].ends_with('!')) meaning.base_step = {base, meaning.address->plus(Linear::of(base), -1)};
    if (memory + 1 < operands.size()) meaning.base_step = {base, sum_of(std::span(operands).subspan(memory + 1))};
}

void find_registers(std::string_view name, const Operands& operands, Meaning& meaning) {
    const bool only_compares = is_one_of(name, "cmp cmn tst ccmp ccmn") || starts_with_one_of(name, "fcmp fccmp");
    const bool accumulates = is_one_of(name, "fmla fmls mla mls movk ins bsl bit bif") || name.starts_with("inc");
    for (size_t at = 0; at < operands.size(); ++at) {
        const std::string named = register_of(operands[at]);
        if (named.empty()) continue;
        const bool is_written = at == 0 && !only_compares;
        if (is_written) meaning.writes.push_back(named);
        if (!is_written || accumulates) meaning.reads.push_back(named);
    }
    meaning.moves = is_one_of(name, "mov fmov");
    if (meaning.reads.empty()) return;
    if (starts_with_one_of(name, "fadd fmin fmax")) meaning.addends = meaning.reads;
    if (is_one_of(name, "fsub fmla fmls")) meaning.addends = {meaning.reads.front()};
    if (is_one_of(name, "fmadd fmsub")) meaning.addends = {meaning.reads.back()};
}

std::optional<Linear> linear_result(std::string_view name, const Operands& operands) {
    const auto inputs = std::span(operands).subspan(1);
    if (inputs.size() > 2 && starts_with_one_of(inputs[2], "lsr asr")) return std::nullopt;
    if (is_one_of(name, "add adds mov sxtw")) return sum_of(inputs);
    if (is_one_of(name, "sub subs")) return sum_of(inputs, -1);
    if (is_one_of(name, "lsl sbfiz ubfiz") && inputs.size() > 1 && inputs[1].starts_with('#'))
        return Linear().plus(sum_of(inputs.first(1)), int64_t{1} << (leading_number(inputs[1]) & 31));
    return std::nullopt;
}

Meaning meaning_of(const Instruction& instruction) {
    const std::string_view name = instruction.mnemonic();
    const Operands operands = instruction.operands();
    Meaning meaning;
    if (is_one_of(name, "cbz cbnz tbz tbnz")) meaning.reads = {register_of(operands.at(0))};
    if (operands.empty() || instruction.flow != Flow::next || name.starts_with("prf")) return meaning;
    meaning.reads_counter = name == "mrs" && has(instruction.text, "CNTVCT");
    for (const std::string_view operand : operands) meaning.bits = std::max(meaning.bits, vector_bits(operand));
    // These load one value into every element.
    if (name.starts_with("ld1r")) meaning.bits = 0;
    const auto memory = std::ranges::find_if(operands, [](std::string_view one) { return one.starts_with('['); });
    if (memory != operands.end()) {
        find_transfer(name, operands, memory - operands.begin(), meaning);
    } else {
        find_registers(name, operands, meaning);
    }
    const auto is_vector = [](const std::string& named) { return named.starts_with('v'); };
    meaning.touches_vectors =
        std::ranges::any_of(meaning.reads, is_vector) || std::ranges::any_of(meaning.writes, is_vector);
    if (!meaning.touches_vectors && !meaning.address) meaning.result = linear_result(name, operands);
    find_work(name, meaning);
    return meaning;
}

const Instruction* last_write_of(const std::vector<const Instruction*>& before, std::string_view operand) {
    const std::string named = register_of(operand);
    const auto found = std::ranges::find_if(
        before, [&](const Instruction* one) { return std::ranges::count(meaning_of(*one).writes, named) > 0; });
    return found != before.end() ? *found : nullptr;
}

/// From the "cmp" and "b.hi" that guard a table, or else from the mask of its index.
std::optional<uint64_t> case_count(std::span<const Instruction> code, size_t jump, size_t reach) {
    std::vector<const Instruction*> before = leading_to(code, jump, reach);
    bool is_guarded = false;
    uint64_t extra = 1;
    // GCC may put the table's code apart, behind a "b.ls".
    const uint64_t start = before.empty() ? code[jump].address : before.back()->address;
    for (size_t at = 0; at < code.size() && std::ranges::count(before, Flow::branch, &Instruction::flow) == 0; ++at) {
        if (code[at].target >= start && code[at].target <= code[jump].address && code[at].mnemonic() == "b.ls")
            before = leading_to(code, at + 1, reach);
    }
    for (const Instruction* one : before) {
        const std::string_view name = one->mnemonic();
        if (one->flow == Flow::branch && (is_guarded || !is_one_of(name, "b.hi b.hs b.ls"))) return std::nullopt;
        if (one->flow == Flow::branch) is_guarded = true, extra = name == "b.hs" ? 0 : 1;
        const bool gives_count = is_guarded ? is_one_of(name, "cmp subs") : name == "and";
        if (gives_count && has(one->text, "#")) return leading_number(one->operands().back()) + extra;
    }
    return std::nullopt;
}

/// The addresses that an "adrp" and an "add" put in the register, or an "adr" does.
std::vector<uint64_t> addresses_in(std::span<const Instruction> code, size_t jump, std::string_view operand) {
    std::vector<uint64_t> addresses;
    for (const Instruction* one : nearest_first(code, jump)) {
        if (!starts_with_one_of(one->text, "add adr")) continue;
        const Operands operands = one->operands();
        if (operands[0] != operand || !operands.back().starts_with('#')) continue;
        if (one->mnemonic() == "adr") addresses.push_back(one->address + leading_number(operands[1]));
        if (one->mnemonic() != "add") continue;
        const Instruction* page =
            last_write_of(nearest_first(code.first(one - code.data() + 1), one - code.data()), operands[1]);
        if (page == nullptr || page->mnemonic() != "adrp") continue;
        addresses.push_back((page->address & ~uint64_t{0xfff}) + leading_number(page->operands()[1]) +
                            leading_number(operands.back()));
    }
    return addresses;
}

// The sequence is: ldrb ENTRY, [TABLE, INDEX]; adr ORIGIN, label; add TARGET, ORIGIN, ENTRY, lsl #2; br TARGET.
std::vector<JumpTable> jump_tables(std::span<const Instruction> code, size_t jump) {
    constexpr uint64_t kMostCases = 4096;
    constexpr size_t kLongestSequence = 16;
    const std::vector<const Instruction*> before = leading_to(code, jump, kLongestSequence);
    const Instruction* sum = last_write_of(before, code[jump].operands().at(0));
    if (sum == nullptr || sum->mnemonic() != "add") return {};
    const Operands terms = sum->operands();
    const auto at_sum = static_cast<size_t>(sum - code.data());
    const Instruction* load = last_write_of(leading_to(code, at_sum, kLongestSequence), terms.at(2));
    const std::optional<uint64_t> count = case_count(code, jump, kLongestSequence);
    const std::vector<uint64_t> origins = addresses_in(code, at_sum, terms[1]);
    if (load == nullptr || !load->mnemonic().starts_with("ldr") || !has(load->text, "[") || !count ||
        *count > kMostCases || origins.empty())
        return {};
    const std::string_view name = load->mnemonic();
    const std::string_view extension = terms.size() > 3 ? terms[3] : "";
    std::vector<JumpTable> tables;
    for (const uint64_t address : addresses_in(code, load - code.data(), inside(load->operands().at(1)).at(0))) {
        tables.push_back({.address = address,
                          .entry_bytes = name.ends_with('b')   ? 1U
                                         : name.ends_with('h') ? 2U
                                                               : 4U,
                          .is_signed = name.starts_with("ldrs") || extension.starts_with("sxt"),
                          .origin = origins.front(),
                          .shift = extension.ends_with("#2") ? 2U : 0U,
                          .most_entries = *count,
                          .is_count_known = true});
    }
    return tables;
}

// Compilers make their calls in a function's last place through x16 and x17.
bool leaves_frame(const Instruction& instruction) {
    return instruction.text.starts_with("ldp x29, x30") || instruction.text.starts_with("add sp,") ||
           instruction.text == "br x16" || instruction.text == "br x17";
}

bool sets_frame_pointer(const Instruction& instruction) {
    return instruction.text == "mov x29, sp" || instruction.text.starts_with("add x29, sp");
}

template <typename Visit>
void for_each_word(std::string_view code, uint64_t address, Visit visit) {
    for (size_t at = 0; at + 4 <= code.size(); at += 4) {
        uint32_t word = 0;
        std::memcpy(&word, &code[at], sizeof word);
        visit(word, address + at);
    }
}

/// In bytes, from the signed number of instructions that a branch has in these bits.
int64_t distance_in(uint32_t word, int lowest_bit, int bits) {
    return int64_t{static_cast<int32_t>(word << (32 - lowest_bit - bits)) >> (32 - bits)} * 4;
}

void find_counter_readings(std::string_view code, uint64_t address, std::vector<uint64_t>& found) {
    for_each_word(code, address, [&](uint32_t word, uint64_t at) {
        // "mrs" from CNTVCT_EL0 and its kin.
        if (word >> 8 == 0xd53be0) found.push_back(at);
    });
}

void find_short_loops(std::string_view code, uint64_t address, std::vector<uint64_t>& found) {
    for_each_word(code, address, [&](uint32_t word, uint64_t at) {
        const uint32_t kind = word >> 24;
        const bool is_b = kind >> 2 == 0x05, is_tbz = (kind & 0x7e) == 0x36;
        const bool is_conditional_or_cbz = kind == 0x54 || (kind & 0x7e) == 0x34;
        const int64_t distance = is_b                    ? distance_in(word, 0, 26)
                                 : is_tbz                ? distance_in(word, 5, 14)
                                 : is_conditional_or_cbz ? distance_in(word, 5, 19)
                                                         : 0;
        if (distance < 0 && distance >= -kLongestShortLoop) found.push_back(at);
    });
}

void find_calls(std::string_view code, uint64_t address, std::vector<PossibleCall>& found) {
    for_each_word(code, address, [&](uint32_t word, uint64_t at) {
        constexpr uint32_t kBranchAndLink = 0x25;
        if (word >> 26 == kBranchAndLink) found.push_back({at + 3, at + distance_in(word, 0, 26)});
    });
}

}  // namespace
}  // namespace arm

const InstructionSet kAarch64{"aarch64-linux-gnu",
                              "+v8.7a,+crypto,+sha3,+sm4,+fullfp16,+fp16fml,+mte,+rand,+sve2,+sve2-aes,+sve2-bitperm,"
                              "+sve2-sha3,+sve2-sm4,+f32mm,+f64mm,+sme",
                              4,
                              "sp",
                              "x29",
                              arm::find_flow,
                              arm::meaning_of,
                              arm::jump_tables,
                              arm::leaves_frame,
                              arm::sets_frame_pointer,
                              arm::find_counter_readings,
                              arm::find_short_loops,
                              arm::find_calls};

}  // namespace strobo::machine_code
