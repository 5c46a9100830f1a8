#include "offline/machine_code/image.h"

#include <algorithm>
#include <set>

#include "offline/symbols/linkage.h"
#include "offline/symbols/names.h"

namespace strobo::machine_code {
namespace {

constexpr uint64_t kLargestFunction = uint64_t{2} << 20;

bool is_known_not_to_return(std::string_view symbol) {
    return is_one_of(symbol,
                     "abort exit _exit _Exit quick_exit __assert_fail __stack_chk_fail __chk_fail err errx "
                     "longjmp siglongjmp __longjmp_chk pthread_exit _Unwind_Resume __cxa_throw __cxa_rethrow "
                     "__cxa_bad_cast __cxa_bad_typeid __cxa_throw_bad_array_new_length _ZSt9terminatev") ||
           starts_with_one_of(symbol,
                              "_gfortran_stop_ _gfortran_error_stop_ _gfortran_runtime_error _gfortran_os_error") ||
           (symbol.starts_with("_ZSt") && (has(symbol, "__throw_") || has(symbol, "__glibcxx_assert_fail")));
}

/// Where the code's jumps and branches lead.
std::set<uint64_t> jump_targets(const std::vector<Instruction>& code) {
    std::set<uint64_t> targets;
    for (const Instruction& one : code) {
        if (one.target && one.flow != Flow::call) targets.insert(*one.target);
    }
    return targets;
}

bool has_any_between(const std::set<uint64_t>& targets, uint64_t start, uint64_t end) {
    const auto first = targets.lower_bound(start);
    return first != targets.end() && *first < end;
}

}  // namespace

profile::Architecture architecture_of(const symbols::ElfFile& file) {
    using enum profile::Architecture;
    return file.machine() == EM_X86_64 ? x86_64 : file.machine() == EM_AARCH64 ? aarch64 : other;
}

std::optional<size_t> Body::index_of(uint64_t address) const {
    const auto found = std::ranges::lower_bound(code, address, {}, &Instruction::address);
    return found != code.end() && found->address == address ? std::optional<size_t>(found - code.begin())
                                                            : std::nullopt;
}

bool Body::holds(uint64_t address) const {
    return std::ranges::any_of(parts, [&](Extent part) { return part.holds(address); });
}

Image::Image(const symbols::Binary::Insides& insides) : binary(insides), architecture(architecture_of(insides.file)) {}

const Decoder& Image::decoder() { return decoder_ ? *decoder_ : decoder_.emplace(architecture); }

std::optional<Extent> Image::extent_at(uint64_t address) const {
    if (const symbols::Symbol* symbol = binary.symbols.covering(address))
        return Extent{symbol->address, symbol->address + symbol->size};
    const std::optional<uint64_t> start = binary.file.unwind_entry_start(address);
    if (!start || *start > address || binary.linkage.stub_at(address)) return std::nullopt;
    // libdw doesn't say where an entry ends, so that is found by bisection.
    uint64_t inside = address;
    uint64_t outside = address + kLargestFunction + 1;
    while (outside - inside > 1) {
        const uint64_t middle = inside + (outside - inside) / 2;
        (binary.file.unwind_entry_start(middle) == start ? inside : outside) = middle;
    }
    return Extent{*start, outside};
}

std::vector<Instruction> Image::decoded(Extent extent) {
    if (extent.end - extent.start > kLargestFunction) return {};
    return decoder().all_of(binary.file.bytes_at(extent.start, extent.end - extent.start), extent.start);
}

bool Image::is_named_cold(uint64_t address) const {
    const symbols::Symbol* symbol = binary.symbols.covering(address);
    return symbol != nullptr && has(symbol->name, ".cold");
}

bool Image::may_be_part(uint64_t target) const {
    const symbols::Symbol* symbol = binary.symbols.covering(target);
    return symbol == nullptr || symbol->address != target || is_named_cold(target);
}

// Two extents are parts of one function if each jumps into the other, and not just to its start. That holds without
// symbols too. A cold part that never jumps back can be in no loop of the other's, and stays apart.
Body Image::body_at(Extent extent) {
    Body body{{extent}};
    if (architecture == profile::Architecture::other) return {{extent}, {}, "it is neither x86-64 nor aarch64 code"};
    if (extent.end - extent.start > kLargestFunction) return {{extent}, {}, "it is above the limit of 2 MiB"};
    body.code = decoded(extent);
    if (body.code.empty()) return {{extent}, {}, "the file does not hold its code"};

    const std::set<uint64_t> targets = jump_targets(body.code);
    std::set<uint64_t> starts_jumped_to = targets;
    Extent tried = extent;
    for (const uint64_t target : targets) {
        if (body.holds(target) || tried.holds(target) || !may_be_part(target)) continue;
        const std::optional<Extent> other = extent_at(target);
        // Symbols of assembly code may overlap.
        if (!other || body.holds(other->start) || body.holds(other->end - 1) || other->holds(extent.start)) continue;
        const std::vector<Instruction> code = decoded(tried = *other);
        const std::set<uint64_t> back = jump_targets(code);
        if (!has_any_between(back, extent.start + 1, extent.end) &&
            !(back.contains(extent.start) && has_any_between(targets, other->start + 1, other->end)))
            continue;
        body.parts.push_back(*other);
        body.code.insert(body.code.end(), code.begin(), code.end());
        if (back.contains(extent.start)) starts_jumped_to.insert(extent.start);
    }
    if (body.parts.size() == 1) return body;
    std::ranges::sort(body.code, {}, &Instruction::address);
    std::ranges::sort(body.parts, {}, [&](Extent part) {
        return std::tuple(is_named_cold(part.start), starts_jumped_to.contains(part.start), ~(part.end - part.start),
                          part.start);
    });
    return body;
}

std::string_view Image::callee_of(const Instruction& call) const {
    if (!call.target) return call.flow == Flow::call ? binary.linkage.callee_at(call.end() - 1) : "";
    if (const symbols::Symbol* symbol = binary.symbols.starting_at(*call.target)) return symbol->name;
    return binary.linkage.stub_at(*call.target).value_or("");
}

std::optional<uint64_t> Image::entry_of(const Instruction& call) {
    if (call.target && !binary.linkage.stub_at(*call.target)) return call.target;
    // A library calls its own exported functions through the PLT too.
    const std::string_view symbol = callee_of(call);
    if (!binary.symbols.exports(symbols::stem_of(symbol))) return std::nullopt;
    if (exported_.empty()) {
        for (const symbols::Symbol* one : binary.symbols.all()) {
            if (one->exported) exported_.emplace(one->name, one->address);
        }
    }
    const auto own = exported_.find(symbol);
    return own != exported_.end() ? std::optional(own->second) : std::nullopt;
}

bool Image::never_returns(const Instruction& call) {
    if (is_known_not_to_return(symbols::stem_of(callee_of(call)))) return true;
    const std::optional<uint64_t> entry = entry_of(call);
    return entry && !has_way_out(*entry);
}

/// Follows the function's code only until it meets something that may be a return.
bool Image::has_way_out(uint64_t entry) {
    const auto [known, added] = ways_out_.try_emplace(entry, true);
    const std::optional<Extent> extent = added ? extent_at(entry) : std::nullopt;
    const std::string_view bytes = extent ? binary.file.bytes_at(extent->start, extent->end - extent->start) : "";
    if (bytes.empty()) return known->second;
    std::set<uint64_t> seen;
    for (std::vector<uint64_t> open{entry}; !open.empty();) {
        const uint64_t address = open.back();
        open.pop_back();
        if (!extent->holds(address)) return true;
        if (!seen.insert(address).second) continue;
        const Instruction one = decoder().first_of(bytes.substr(address - extent->start), address);
        if (one.flow == Flow::exit || one.flow == Flow::indirect_jump || one.flow == Flow::unknown) return true;
        if (one.target && one.flow != Flow::call) open.push_back(*one.target);
        const bool is_last_call = one.flow == Flow::call && (one.end() == extent->end ||
                                                             is_known_not_to_return(symbols::stem_of(callee_of(one))));
        if (!is_last_call && one.flow != Flow::jump && one.flow != Flow::trap) open.push_back(one.end());
    }
    return known->second = false;
}

}  // namespace strobo::machine_code
