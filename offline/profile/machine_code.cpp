#include "offline/profile/machine_code.h"

#include <algorithm>
#include <map>
#include <tuple>

namespace strobo::profile {
namespace {

auto identity_of(const FunctionCode& code) {
    return std::tie(code.module_path, code.build_id, code.parts.front().start);
}

std::vector<SampledAddress> summed_samples(const FunctionCode& first, const FunctionCode& second) {
    std::map<uint64_t, SampledAddress> sums;
    for (const FunctionCode* code : {&first, &second}) {
        for (const SampledAddress& one : code->samples) {
            SampledAddress& sum = sums[one.address];
            sum = {one.address, sum.samples + one.samples, sum.nanoseconds + one.nanoseconds,
                   sum.math_nanoseconds + one.math_nanoseconds};
        }
    }
    std::vector<SampledAddress> samples;
    samples.reserve(sums.size());
    for (const auto& [address, sum] : sums) samples.push_back(sum);
    return samples;
}

}  // namespace

Mix& Mix::operator+=(const Mix& other) {
    for (const auto count : {&Mix::instructions, &Mix::scalar_float, &Mix::vector_float, &Mix::divisions,
                             &Mix::square_roots, &Mix::gathers, &Mix::calls, &Mix::spills})
        this->*count += other.*count;
    float_bits = std::max(float_bits, other.float_bits);
    other_bits = std::max(other_bits, other.other_bits);
    return *this;
}

bool FunctionCode::holds(uint64_t address) const {
    return std::ranges::any_of(parts,
                               [&](const CodePart& part) { return part.start <= address && address < part.end; });
}

const LoopBlock* FunctionCode::block_at(uint64_t address) const {
    const auto next = std::ranges::upper_bound(blocks, address, {}, &LoopBlock::start);
    return next != blocks.begin() && address < next[-1].end ? &next[-1] : nullptr;
}

std::vector<uint32_t> FunctionCode::loops_at(uint64_t address) const {
    std::vector<uint32_t> nest;
    const LoopBlock* block = block_at(address);
    for (uint32_t loop = block != nullptr ? copies[block->copy].loop : kNoLoop; loop != kNoLoop;
         loop = loops[loop].parent)
        nest.insert(nest.begin(), loop);
    return nest;
}

void MachineCode::sort() {
    std::ranges::stable_sort(functions, {}, identity_of);
    std::vector<FunctionCode> distinct;
    for (FunctionCode& code : functions) {
        if (distinct.empty() || identity_of(distinct.back()) != identity_of(code)) {
            distinct.push_back(std::move(code));
            continue;
        }
        std::vector<SampledAddress> samples = summed_samples(distinct.back(), code);
        if (distinct.back().parts.front().bytes.empty()) distinct.back() = std::move(code);
        distinct.back().samples = std::move(samples);
    }
    functions = std::move(distinct);
}

std::shared_ptr<const MachineCode> joined(const std::shared_ptr<const MachineCode>& first,
                                          const std::shared_ptr<const MachineCode>& second) {
    if (!first || !second) return first ? first : second;
    auto both = std::make_shared<MachineCode>(*first);
    both->functions.insert(both->functions.end(), second->functions.begin(), second->functions.end());
    both->nanoseconds += second->nanoseconds;
    both->sort();
    return both;
}

CodeIndex::CodeIndex(const Profile& profile) {
    if (!profile.machine_code) return;
    std::map<std::pair<std::string_view, std::string_view>, ModuleId> modules;
    for (ModuleId id = 0; id < profile.modules.size(); ++id)
        modules.try_emplace({profile.modules[id].path, profile.modules[id].build_id}, id);
    for (const FunctionCode& code : profile.machine_code->functions) {
        const auto module = modules.find({code.module_path, code.build_id});
        if (module == modules.end()) continue;
        for (const CodePart& part : code.parts) parts_.push_back({module->second, part.start, &code});
    }
    std::ranges::stable_sort(parts_, {}, [](const Entry& entry) { return std::pair(entry.module, entry.start); });
}

const FunctionCode* CodeIndex::at(ModuleId module, uint64_t address) const {
    const auto next = std::ranges::upper_bound(parts_, std::pair(module, address), {},
                                               [](const Entry& entry) { return std::pair(entry.module, entry.start); });
    const bool found = next != parts_.begin() && next[-1].module == module && next[-1].code->holds(address);
    return found ? next[-1].code : nullptr;
}

std::optional<ModuleId> CodeIndex::module_of(const FunctionCode& code) const {
    const auto entry = std::ranges::find(parts_, &code, &Entry::code);
    return entry != parts_.end() ? std::optional(entry->module) : std::nullopt;
}

}  // namespace strobo::profile
