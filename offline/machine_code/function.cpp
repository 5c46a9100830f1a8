#include "offline/machine_code/function.h"

#include <algorithm>

#include "offline/symbols/debug_info.h"
#include "offline/symbols/names.h"

namespace strobo::machine_code {
namespace {

bool is_math_function(std::string_view symbol) {
    constexpr std::string_view kNames =
        "sqrt cbrt exp exp2 exp10 expm1 log log2 log10 log1p pow hypot sin cos tan sincos asin acos atan atan2 sinh "
        "cosh tanh asinh acosh atanh erf erfc fmin fmax fmod floor ceil round trunc";
    return is_one_of(symbol, kNames) ||
           (symbol.ends_with('f') && is_one_of(symbol.substr(0, symbol.size() - 1), kNames));
}

/// From the letter that the vector function ABIs put in a name, as in _ZGVdN4v_exp. 0 for other names.
uint16_t bits_of_vector_function(std::string_view symbol) {
    if (!symbol.starts_with("_ZGV") || symbol.size() < 6 || (symbol[5] != 'N' && symbol[5] != 'M')) return 0;
    const char set = symbol[4];
    return set == 'e' ? 512 : set == 'c' || set == 'd' ? 256 : set == 's' ? profile::kScalableBits : 128;
}

Meaning meaning_of_call(std::string_view symbol) {
    Meaning meaning{.bits = bits_of_vector_function(symbol)};
    if (meaning.bits == 0 && !is_math_function(symbol)) return {.writes = {"v0", "rax", "x0"}};
    meaning.work = meaning.bits != 0 ? Meaning::Work::vector_float : Meaning::Work::scalar_float;
    meaning.operation = symbol.substr(symbol.rfind('_') + 1);
    meaning.reads = meaning.writes = {"v0"};
    return meaning;
}

}  // namespace

Function::Function(Image& of_binary, const Body& its_body)
    : image(of_binary),
      body(its_body),
      set_(instruction_set(image.architecture)),
      has_frame_pointer_(std::ranges::any_of(body.code, set_.sets_frame_pointer)) {}

void Function::find_cycles() {
    graph = flow_graph_of(body, image);
    cycles = cycles_of(graph);
    cycle_of_block.assign(graph.blocks.size(), profile::kNoLoop);
    for (uint32_t id = 0; id < cycles.size(); ++id) {
        for (const uint32_t block : cycles[id].blocks) cycle_of_block[block] = id;
    }
}

bool Function::try_to_find_cycles() {
    try {
        find_cycles();
        return true;
    } catch (const Unfollowable&) {
        return false;
    }
}

const Meaning& Function::meaning(size_t at) {
    const auto [known, added] = meanings_.try_emplace(at);
    if (!added) return known->second;
    const Instruction& one = body.code[at];
    return known->second =
               one.flow == Flow::call ? meaning_of_call(symbols::stem_of(image.callee_of(one))) : set_.meaning_of(one);
}

const std::vector<symbols::SourceFrame>& Function::frames(size_t at) {
    static const std::vector<symbols::SourceFrame> kUnknown;
    if (image.binary.debug_info == nullptr) return kUnknown;
    const auto [known, added] = frames_.try_emplace(at);
    if (added) known->second = image.binary.debug_info->frames_at(body.code[at].address);
    return known->second;
}

std::string Function::callee(size_t at) const {
    const std::string_view symbol = image.callee_of(body.code[at]);
    if (symbol.empty()) return "";
    const symbols::ReadableName name = symbols::readable_name(symbol);
    return name.function + name.region;
}

bool Function::is_stack_slot(const Linear& address) const {
    if (address.terms.size() != 1) return false;
    const std::string& base = address.terms.begin()->first;
    return base == set_.stack_pointer || (has_frame_pointer_ && base == set_.frame_pointer);
}

std::vector<size_t> Function::own_instructions(uint32_t cycle) const {
    std::vector<size_t> own;
    for (const uint32_t block : cycles[cycle].blocks) {
        if (cycle_of_block[block] != cycle) continue;
        for (size_t at = graph.blocks[block].first; at < graph.blocks[block].end; ++at) own.push_back(at);
    }
    return own;
}

profile::Mix Function::mix_of(const Block& block) {
    using enum Meaning::Work;
    profile::Mix mix;
    for (size_t at = block.first; at < block.end; ++at) {
        const Meaning& one = meaning(at);
        const bool spills = one.address && is_stack_slot(*one.address);
        const bool is_other_vector = one.work == vector_integer || (one.work == vector_move && !spills);
        mix += {.instructions = 1,
                .scalar_float = one.work == scalar_float,
                .vector_float = one.work == vector_float,
                .divisions = one.divides,
                .square_roots = one.takes_root,
                .gathers = one.gathers,
                .calls = body.code[at].flow == Flow::call,
                .spills = spills,
                .float_bits = one.work == vector_float ? one.bits : uint16_t{0},
                .other_bits = is_other_vector ? one.bits : uint16_t{0}};
    }
    return mix;
}

}  // namespace strobo::machine_code
