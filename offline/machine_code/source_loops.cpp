#include "offline/machine_code/source_loops.h"

#include <algorithm>
#include <set>

namespace strobo::machine_code {
namespace {

using Frames = std::vector<symbols::SourceFrame>;
using profile::kNoLoop;

/// How many of the frames are those of the same calls. The line in the last of them may differ.
size_t shared_frames(const Frames& first, const Frames& second) {
    size_t count = 0;
    while (count < std::min(first.size(), second.size()) && first[count].function == second[count].function &&
           (count == 0 || first[count - 1].line == second[count - 1].line))
        ++count;
    return count;
}

/// What tells whether two cycles are copies of one loop.
struct Likeness {
    Frames place;                           ///< Its last frame is the loop's own. Empty without debug information.
    std::set<uint32_t> lines, float_lines;  ///< In that frame.
    std::set<std::string> operations, bases;
    uint16_t bits = 0;
    bool stores = false;
};

bool is_float_work(const Meaning& meaning) {
    return meaning.work == Meaning::Work::scalar_float || meaning.work == Meaning::Work::vector_float;
}

/// The instruction's line in the last frame of `place`; 0 if it is not in that call.
uint32_t line_within(const Frames& place, const Frames& frames) {
    if (place.empty() || shared_frames(place, frames) < place.size()) return 0;
    const symbols::SourceLine& line = frames[place.size() - 1].line;
    return line.file == place.back().line.file ? line.number : 0;
}

/// A loop's test may be in an inlined function that doesn't hold the loop. It may be an iterator's, or have no line of
/// its own and so get that of a one-line function before it.
bool holds_body(Function& function, const Frames& place, const std::vector<size_t>& own) {
    size_t inside = 0;
    std::set<uint32_t> lines;
    for (const size_t at : own) {
        if (shared_frames(place, function.frames(at)) < place.size()) continue;
        ++inside;
        if (const uint32_t line = line_within(place, function.frames(at))) lines.insert(line);
    }
    return inside == own.size() || (lines.size() > 1 && 4 * inside >= 3 * own.size());
}

/// A loop is written where its tests are. Those are the branches that leave it or begin another iteration.
Frames place_of(Function& function, uint32_t id, const std::vector<size_t>& own) {
    const Cycle& cycle = function.cycles[id];
    std::vector<size_t> tests;
    for (const uint32_t number : cycle.blocks) {
        const Block& block = function.graph.blocks[number];
        const auto ends_iteration = [&](uint32_t next) { return next == cycle.header || !cycle.holds(next); };
        if (function.cycle_of_block[number] == id && function.body.code[block.end - 1].flow == Flow::branch &&
            std::ranges::any_of(block.successors, ends_iteration))
            tests.push_back(block.end - 1);
    }
    const auto lacks_line = [&](size_t at) {
        return function.frames(at).empty() || function.frames(at).back().line.number == 0;
    };
    std::erase_if(tests, lacks_line);
    if (tests.empty()) std::ranges::remove_copy_if(own, std::back_inserter(tests), lacks_line);
    if (tests.empty()) return {};

    Frames place = function.frames(tests.front());
    for (const size_t at : tests) place.resize(std::max<size_t>(shared_frames(place, function.frames(at)), 1));
    while (place.size() > 1 && !holds_body(function, place, own)) place.pop_back();
    for (const size_t at : tests) {
        const uint32_t line = line_within(place, function.frames(at));
        if (line != 0 && line < place.back().line.number) place.back().line.number = line;
    }
    return place;
}

Likeness likeness_of(Function& function, uint32_t cycle) {
    const std::vector<size_t> own = function.own_instructions(cycle);
    Likeness likeness{place_of(function, cycle, own)};
    for (const size_t at : own) {
        const Meaning& meaning = function.meaning(at);
        const uint32_t line = line_within(likeness.place, function.frames(at));
        if (line != 0) likeness.lines.insert(line);
        if (line != 0 && is_float_work(meaning)) likeness.float_lines.insert(line);
        if (is_float_work(meaning)) likeness.operations.insert(meaning.operation);
        if (meaning.work == Meaning::Work::vector_float) likeness.bits = std::max(likeness.bits, meaning.bits);
        if (!meaning.address || function.is_stack_slot(*meaning.address)) continue;
        likeness.stores = likeness.stores || meaning.stores;
        for (const auto& [name, multiple] : meaning.address->terms) {
            if (multiple == 1) likeness.bases.insert(name);
        }
    }
    return likeness;
}

/// Whether a few blocks, in no other loop, lead from one cycle to the other.
bool leads_straight_to(const Function& function, uint32_t from, uint32_t to) {
    constexpr size_t kMostBlocksBetween = 8;
    std::vector<uint32_t> queue = function.cycles[from].blocks;
    const size_t most = queue.size() + kMostBlocksBetween;
    for (size_t done = 0; done < std::min(queue.size(), most); ++done) {
        for (const uint32_t next : function.graph.blocks[queue[done]].successors) {
            if (function.cycle_of_block[next] == to) return true;
            const uint32_t parent = function.cycles[from].parent;
            const bool is_next_round = parent != kNoLoop && next == function.cycles[parent].header;
            if (function.cycle_of_block[next] == parent && !is_next_round && std::ranges::count(queue, next) == 0)
                queue.push_back(next);
        }
    }
    return false;
}

class LoopFinder {
public:
    explicit LoopFinder(Function& function) : function_(function) {}

    SourceLoops find() && {
        for (uint32_t cycle = 0; cycle < function_.cycles.size(); ++cycle) add(cycle);
        for (uint32_t cycle = 0; cycle < function_.cycles.size(); ++cycle) {
            if (likenesses_[cycle].bits != 0 && function_.cycles[cycle].is_innermost) add_remainder_of(cycle);
        }
        return std::move(found_);
    }

private:
    /// Without lines, a remainder is known by doing the same arithmetic on the same arrays, right after wider code.
    [[nodiscard]] bool is_remainder(uint32_t narrow, uint32_t wide) const {
        const Likeness& rest = likenesses_[narrow];
        const Likeness& main = likenesses_[wide];
        return function_.cycles[narrow].is_innermost && function_.cycles[wide].is_innermost && rest.bits < main.bits &&
               rest.operations == main.operations && rest.stores == main.stores &&
               std::ranges::any_of(rest.bases, [&](const std::string& base) { return main.bases.contains(base); }) &&
               leads_straight_to(function_, wide, narrow);
    }

    [[nodiscard]] bool are_copies(uint32_t first, uint32_t second) const {
        const Likeness& one = likenesses_[first];
        const Likeness& other = likenesses_[second];
        if (one.place.empty() || other.place.empty()) return is_remainder(first, second) || is_remainder(second, first);
        if (one.place.size() != other.place.size() || shared_frames(one.place, other.place) < one.place.size())
            return false;
        if (one.place.back().line == other.place.back().line) return true;
        // The test of a vector loop may have no line of its own, and then has that of the body's last statement.
        return function_.cycles[first].is_innermost && function_.cycles[second].is_innermost &&
               !one.float_lines.empty() && !other.float_lines.empty() &&
               std::ranges::includes(one.lines, other.float_lines) &&
               std::ranges::includes(other.lines, one.float_lines);
    }

    void add(uint32_t id) {
        const Cycle& cycle = function_.cycles[id];
        const Frames& place = likenesses_.emplace_back(likeness_of(function_, id)).place;
        profile::Loop loop{cycle.parent == kNoLoop ? kNoLoop : found_.of_cycle[cycle.parent],
                           function_.body.code[function_.graph.blocks[cycle.header].first].address};
        if (!place.empty()) {
            const symbols::SourceFrame& frame = place.back();
            loop = {loop.parent,
                    loop.address,
                    static_cast<uint32_t>(place.size() - 1),
                    frame.function,
                    frame.definition.number,
                    frame.line.file,
                    frame.line.number};
        }
        for (uint32_t other = 0; other < id; ++other) {
            profile::Loop& known = found_.loops[found_.of_cycle[other]];
            if (known.parent != loop.parent || !are_copies(other, id)) continue;
            if (loop.line != 0 && (known.line == 0 || loop.line < known.line)) known = loop;
            found_.of_cycle.push_back(found_.of_cycle[other]);
            return;
        }
        found_.of_cycle.push_back(found_.loops.size());
        found_.loops.push_back(std::move(loop));
    }

    /// Takes the blocks beside a vector loop whose arithmetic is all on that loop's lines.
    void add_remainder_of(uint32_t id) {
        constexpr size_t kMostBlocksAfter = 64;
        const Likeness& loop = likenesses_[id];
        const Cycle& cycle = function_.cycles[id];
        std::vector<uint32_t> queue = cycle.blocks;
        for (size_t done = 0; done < std::min(queue.size(), cycle.blocks.size() + kMostBlocksAfter); ++done) {
            for (const uint32_t next : function_.graph.blocks[queue[done]].successors) {
                const bool is_next_round = cycle.parent != kNoLoop && next == function_.cycles[cycle.parent].header;
                if (function_.cycle_of_block[next] != cycle.parent || is_next_round ||
                    std::ranges::count(queue, next) > 0)
                    continue;
                size_t alike = 0;
                size_t all = 0;
                for (size_t at = function_.graph.blocks[next].first; at < function_.graph.blocks[next].end; ++at) {
                    if (!is_float_work(function_.meaning(at))) continue;
                    ++all;
                    alike += loop.float_lines.count(line_within(loop.place, function_.frames(at)));
                }
                if (alike < all) continue;
                queue.push_back(next);
                if (all > 0) found_.remainders.try_emplace(next, found_.of_cycle[id]);
            }
        }
    }

    Function& function_;
    std::vector<Likeness> likenesses_;  ///< By cycle.
    SourceLoops found_;
};

}  // namespace

SourceLoops source_loops_of(Function& function) { return LoopFinder(function).find(); }

}  // namespace strobo::machine_code
