#include "offline/machine_code/describe.h"

#include <algorithm>

#include "offline/machine_code/obstacles.h"
#include "offline/machine_code/source_loops.h"
#include "offline/symbols/debug_info.h"

namespace strobo::machine_code {
namespace {

/// Blocks of the graph that must have run if this one did.
std::vector<uint32_t> companions_of(const Function& function, uint32_t id) {
    const Block& block = function.graph.blocks[id];
    std::vector<uint32_t> companions;
    if (block.predecessors.size() == 1) companions.push_back(block.predecessors.front());
    if (block.successors.size() == 1) companions.push_back(block.successors.front());
    if (const uint32_t cycle = function.cycle_of_block[id]; cycle != profile::kNoLoop)
        companions.push_back(function.cycles[cycle].header);
    return companions;
}

void add_loops(Function& function, profile::FunctionCode& code) {
    SourceLoops found = source_loops_of(function);
    code.loops = std::move(found.loops);
    for (uint32_t id = 0; id < function.cycles.size(); ++id) {
        const Cycle& cycle = function.cycles[id];
        code.copies.push_back(cycle.is_innermost ? obstacles_in(function, cycle) : profile::LoopCopy());
        code.copies.back().loop = found.of_cycle[id];
    }
    std::vector<uint32_t> copy_of_block = function.cycle_of_block;
    std::map<uint32_t, uint32_t> remainder_of_loop;
    for (const auto& [block, loop] : found.remainders) {
        const auto [known, added] = remainder_of_loop.try_emplace(loop, code.copies.size());
        if (added) code.copies.push_back({loop});
        copy_of_block[block] = known->second;
    }

    std::map<uint32_t, uint32_t> kept;
    for (uint32_t id = 0; id < copy_of_block.size(); ++id) {
        if (copy_of_block[id] != profile::kNoLoop) kept.emplace(id, kept.size());
    }
    for (const auto& [id, index] : kept) {
        const Block& block = function.graph.blocks[id];
        code.blocks.push_back({function.body.code[block.first].address, function.body.code[block.end - 1].end(),
                               copy_of_block[id], function.mix_of(block)});
        // What an outer loop loads in pairs for its inner one doesn't make it a vector loop.
        if (const uint32_t copy = copy_of_block[id];
            copy < function.cycles.size() && !function.cycles[copy].is_innermost)
            code.blocks.back().mix.other_bits = 0;
        for (const uint32_t other : companions_of(function, id)) {
            if (other != id && copy_of_block[other] == copy_of_block[id])
                code.blocks.back().companions.push_back(kept[other]);
        }
    }
}

void add_listing(Function& function, profile::FunctionCode& code) {
    for (profile::CodePart& part : code.parts)
        part.bytes = function.image.binary.file.bytes_at(part.start, part.end - part.start);
    std::map<std::string, uint32_t> numbers{{"", 0}};
    const auto number_of = [&](const std::string& text) {
        const auto [known, added] = numbers.try_emplace(text, code.texts.size());
        if (added) code.texts.push_back(text);
        return known->second;
    };
    const auto source_of = [](const profile::LineRun& run) {
        return std::tie(run.file, run.line, run.inlined, run.inlined_file, run.inlined_line);
    };
    for (size_t at = 0; at < function.body.code.size(); ++at) {
        const Instruction& one = function.body.code[at];
        const std::vector<symbols::SourceFrame>& frames = function.frames(at);
        profile::LineRun run{one.address};
        if (!frames.empty()) run = {one.address, number_of(frames[0].line.file), frames[0].line.number};
        if (frames.size() > 1) {
            run.inlined = number_of(frames.back().function);
            run.inlined_file = number_of(frames.back().line.file);
            run.inlined_line = frames.back().line.number;
        }
        if (code.lines.empty() || source_of(code.lines.back()) != source_of(run)) code.lines.push_back(run);
        if (one.flow != Flow::call && (!one.target || function.body.holds(*one.target))) continue;
        if (std::string name = function.callee(at); !name.empty())
            code.callees.emplace_back(one.address, std::move(name));
    }
}

}  // namespace

profile::FunctionCode describe(Image& image, const Body& body, bool for_listing) {
    profile::FunctionCode code{.architecture = image.architecture, .problem = body.problem};
    for (const Extent part : body.parts) code.parts.push_back({part.start, part.end});
    if (body.code.empty()) return code;
    if (symbols::DebugInfo* debug_info = image.binary.debug_info)
        code.producer = debug_info->producer_at(body.parts.front().start);
    Function function(image, body);
    try {
        function.find_cycles();
        add_loops(function, code);
    } catch (const Unfollowable& reason) {
        code.problem = reason.what();
    }
    if (for_listing) add_listing(function, code);
    return code;
}

}  // namespace strobo::machine_code
