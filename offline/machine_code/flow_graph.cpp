#include "offline/machine_code/flow_graph.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "offline/machine_code/instruction_set.h"

namespace strobo::machine_code {
namespace {

/// Where each jump and branch leads inside the function, all as indexes of instructions.
using Destinations = std::unordered_map<size_t, std::set<size_t>>;

bool is_padding(const Instruction& instruction) {
    return instruction.flow == Flow::trap || has(instruction.text, "nop");
}

/// Empty if the table is not this function's.
std::set<size_t> cases_in(const JumpTable& table, const Body& body, const Image& image) {
    std::set<size_t> cases;
    uint64_t elsewhere = 0;
    for (uint64_t number = 0; number < table.most_entries; ++number) {
        const std::string_view bytes =
            image.binary.file.bytes_at(table.address + number * table.entry_bytes, table.entry_bytes);
        uint64_t entry = 0;
        bytes.copy(reinterpret_cast<char*>(&entry), sizeof entry);
        const uint32_t unused_bits = 64 - 8 * table.entry_bytes;
        if (table.is_signed) entry = static_cast<int64_t>(entry << unused_bits) >> unused_bits;
        const uint64_t target = table.origin + (entry << table.shift);
        const std::optional<size_t> index = bytes.empty() ? std::nullopt : body.index_of(target);
        if (index) {
            cases.insert(*index);
        } else if (!table.is_count_known) {
            break;
        } else if (bytes.empty() || body.holds(target)) {
            return {};
        } else {
            // A case may be in a cold part that never comes back.
            ++elsewhere;
        }
    }
    return elsewhere == table.most_entries ? std::set<size_t>() : cases;
}

Destinations destinations_in(const Body& body, const Image& image) {
    Destinations all;
    for (size_t at = 0; at < body.code.size(); ++at) {
        const Instruction& one = body.code[at];
        if (one.flow == Flow::unknown) throw Unfollowable(fmt::format("the bytes at {:#x} don't decode", one.address));
        if (one.flow == Flow::indirect_jump) {
            for (const JumpTable& table : instruction_set(image.architecture).jump_tables(body.code, at)) {
                if (!(all[at] = cases_in(table, body, image)).empty()) break;
            }
        } else if (one.target && one.flow != Flow::call && body.holds(*one.target)) {
            const std::optional<size_t> index = body.index_of(*one.target);
            if (!index) throw Unfollowable(fmt::format("the jump at {:#x} leads into an instruction", one.address));
            all[at] = {*index};
        }
    }
    return all;
}

class GraphBuilder {
public:
    GraphBuilder(const Body& body, Image& image)
        : body_(body), image_(image), destinations_(destinations_in(body, image)), is_target_(body.code.size()) {
        for (const auto& [jump, targets] : destinations_) {
            for (const size_t target : targets) is_target_[target] = true;
        }
    }

    FlowGraph build() && {
        cut_into_blocks();
        graph_.entry = block_of_[*body_.index_of(body_.parts.front().start)];
        std::vector<bool> reached(graph_.blocks.size());
        reached[graph_.entry] = true;
        for (std::vector<uint32_t> open{graph_.entry}; !open.empty();) {
            const uint32_t block = open.back();
            open.pop_back();
            link(block);
            for (const uint32_t next : graph_.blocks[block].successors) {
                if (!reached[next]) open.push_back(next);
                reached[next] = true;
            }
        }
        if (puzzling_jump_ != nullptr && has_orphans(reached))
            throw Unfollowable(fmt::format("the jump at {:#x} can't be followed", puzzling_jump_->address));
        return std::move(graph_);
    }

private:
    [[nodiscard]] bool has_next(size_t at) const {
        return at + 1 < body_.code.size() && body_.code[at + 1].address == body_.code[at].end();
    }

    /// What follows a call that never returns is other code, which something jumps to, or else padding.
    [[nodiscard]] bool may_not_return(size_t call) const {
        return !has_next(call) || is_target_[call + 1] || is_padding(body_.code[call + 1]);
    }

    void cut_into_blocks() {
        bool ended = true;
        for (size_t at = 0; at < body_.code.size(); ++at) {
            const Instruction& one = body_.code[at];
            if (ended || is_target_[at] || one.address == body_.parts.front().start) graph_.blocks.push_back({at});
            graph_.blocks.back().end = at + 1;
            block_of_.push_back(graph_.blocks.size() - 1);
            ended = !has_next(at) || (one.flow == Flow::call ? may_not_return(at) : one.flow != Flow::next);
        }
    }

    [[nodiscard]] bool ends_in_tail_call(const Block& block) const {
        const auto code = std::span(body_.code).subspan(block.first, block.end - block.first);
        return std::ranges::any_of(code, instruction_set(image_.architecture).leaves_frame);
    }

    void link(uint32_t id) {
        Block& block = graph_.blocks[id];
        const size_t last = block.end - 1;
        const Instruction& one = body_.code[last];
        std::set<size_t> targets = destinations_[last];
        block.leaves = one.flow == Flow::branch && targets.empty();
        if (one.flow == Flow::indirect_jump && targets.empty() && !ends_in_tail_call(block)) puzzling_jump_ = &one;
        if (has_next(last) && (one.flow == Flow::next || one.flow == Flow::branch ||
                               (one.flow == Flow::call && !image_.never_returns(one))))
            targets.insert(last + 1);
        for (const size_t target : targets) {
            block.successors.push_back(block_of_[target]);
            graph_.blocks[block_of_[target]].predecessors.push_back(id);
        }
    }

    /// Where there are none, an unknown jump has nothing of its own to lead to, so it is a call.
    [[nodiscard]] bool has_orphans(const std::vector<bool>& reached) const {
        for (size_t at = 0; at < body_.code.size(); ++at) {
            if (!reached[block_of_[at]] && !is_padding(body_.code[at])) return true;
        }
        return false;
    }

    const Body& body_;
    Image& image_;
    Destinations destinations_;
    std::vector<bool> is_target_;
    std::vector<uint32_t> block_of_;
    FlowGraph graph_;
    const Instruction* puzzling_jump_ = nullptr;
};

}  // namespace

FlowGraph flow_graph_of(const Body& body, Image& image) { return GraphBuilder(body, image).build(); }

}  // namespace strobo::machine_code
