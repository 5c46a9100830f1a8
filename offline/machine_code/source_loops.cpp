#include "offline/machine_code/source_loops.h"

#include <algorithm>
#include <numeric>
#include <set>

#include "offline/machine_code/cycle_relations.h"
#include "offline/machine_code/obstacles.h"
#include "offline/symbols/symbol_table.h"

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
    std::set<std::map<std::string, uint64_t>> streams;  ///< The registers of each address.
    uint16_t bits = 0;
    bool stores = false;

    /// Only then can it share its line with another loop.
    [[nodiscard]] bool is_on_one_line() const {
        return !place.empty() && float_lines.size() == float_lines.count(place.back().line.number);
    }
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
        if (!meaning.address->terms.empty()) likeness.streams.insert(meaning.address->terms);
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
        for (uint32_t cycle = 0; cycle < function_.cycles.size(); ++cycle)
            likenesses_.push_back(likeness_of(function_, cycle));
        mend_lines_of_region();
        for (uint32_t cycle = 0; cycle < function_.cycles.size(); ++cycle) add(cycle);
        for (uint32_t cycle = 0; cycle < function_.cycles.size(); ++cycle) {
            if (likenesses_[cycle].bits != 0 && function_.cycles[cycle].is_innermost) add_remainder_of(cycle);
        }
        order_by_source();
        return std::move(found_);
    }

private:
    /// GCC gives no line to the test of an OpenMP loop, which then has one of an inner loop's. Its directive has one.
    void mend_lines_of_region() {
        const uint64_t entry = function_.body.parts.front().start;
        const symbols::Symbol* symbol = function_.image.binary.symbols.covering(entry);
        if (symbol == nullptr || !has(symbol->name, "._omp_fn.")) return;
        for (auto id = static_cast<uint32_t>(likenesses_.size()); id-- > 0;) {
            Likeness& outer = likenesses_[id];
            if (outer.place.size() != 1) continue;
            uint32_t inner = UINT32_MAX;
            for (uint32_t other = id + 1; other < likenesses_.size(); ++other) {
                if (function_.cycles[other].parent != id) continue;
                if (const uint32_t line = line_within(outer.place, likenesses_[other].place))
                    inner = std::min(inner, line);
            }
            if (outer.place.back().line.number < inner) continue;
            uint32_t first = outer.lines.empty() ? inner : *outer.lines.begin();
            if (first >= inner && function_.cycles[id].parent == kNoLoop)
                first = line_within(outer.place, function_.frames(function_.graph.blocks[function_.graph.entry].first));
            if (first != 0 && first < inner) outer.place.back().line.number = first;
        }
    }

    /// Namesakes are numbered in this order, so it should not depend on how a build lays out its code.
    void order_by_source() {
        std::vector<std::pair<size_t, std::vector<uint32_t>>> keys(found_.loops.size());
        for (uint32_t cycle = 0; cycle < found_.of_cycle.size(); ++cycle) {
            auto& [depth, lines] = keys[found_.of_cycle[cycle]];
            if (depth != 0) continue;
            const uint32_t parent = found_.loops[found_.of_cycle[cycle]].parent;
            depth = parent == kNoLoop ? 1 : keys[parent].first + 1;
            for (const symbols::SourceFrame& frame : likenesses_[cycle].place) lines.push_back(frame.line.number);
        }
        std::vector<uint32_t> order(keys.size());
        std::iota(order.begin(), order.end(), 0);
        std::ranges::stable_sort(order, [&](uint32_t one, uint32_t other) { return keys[one] < keys[other]; });
        std::vector<uint32_t> new_id(order.size());
        std::vector<profile::Loop> loops;
        for (const uint32_t id : order) {
            new_id[id] = loops.size();
            profile::Loop& loop = loops.emplace_back(std::move(found_.loops[id]));
            if (loop.parent != kNoLoop) loop.parent = new_id[loop.parent];
        }
        found_.loops = std::move(loops);
        for (uint32_t& loop : found_.of_cycle) loop = new_id[loop];
        for (auto& [block, loop] : found_.remainders) loop = new_id[loop];
    }

    [[nodiscard]] uint32_t loop_of(uint32_t cycle) const { return cycle == kNoLoop ? kNoLoop : found_.of_cycle[cycle]; }

    /// Two loops on one line run one after the other, and do different work. Versions of one loop exclude each other.
    [[nodiscard]] bool are_neighbours(uint32_t first, uint32_t second) const {
        return likenesses_[first].is_on_one_line() && likenesses_[second].is_on_one_line() &&
               do_different_work(function_, first, second) &&
               (runs_before(function_, first, second) || runs_before(function_, second, first));
    }

    /// Without lines, a remainder is known by doing the same arithmetic on the same arrays, right after wider code.
    [[nodiscard]] bool is_remainder(uint32_t narrow, uint32_t wide) const {
        const Likeness& rest = likenesses_[narrow];
        const Likeness& main = likenesses_[wide];
        return function_.cycles[narrow].is_innermost && function_.cycles[wide].is_innermost && rest.bits < main.bits &&
               rest.operations == main.operations && rest.stores == main.stores &&
               rest.streams.size() == main.streams.size() &&
               std::ranges::any_of(rest.bases, [&](const std::string& base) { return main.bases.contains(base); }) &&
               leads_straight_to(function_, wide, narrow) &&
               !obstacles_in(function_, function_.cycles[narrow]).recurrence;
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
        const Frames& place = likenesses_[id].place;
        if (repeats_test_of_parent(function_, id)) {
            const Frames& outer = likenesses_[cycle.parent].place;
            if (place.empty() || outer.empty() || place == outer) {
                found_.of_cycle.push_back(loop_of(cycle.parent));
                return;
            }
        }
        profile::Loop loop{loop_of(cycle.parent),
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
            bool is_apart = false;
            for (uint32_t copy = 0; copy < id && !is_apart; ++copy)
                is_apart = loop_of(copy) == loop_of(other) && are_neighbours(copy, id);
            if (is_apart) continue;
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
        const uint32_t around = found_.loops[loop_of(id)].parent;
        const Work work = work_of(function_, cycle.blocks);
        std::vector<uint32_t> queue = cycle.blocks;
        for (size_t done = 0; done < std::min(queue.size(), cycle.blocks.size() + kMostBlocksAfter); ++done) {
            for (const uint32_t next : function_.graph.blocks[queue[done]].successors) {
                const uint32_t holder = function_.cycle_of_block[next];
                const bool is_next_round = holder != kNoLoop && next == function_.cycles[holder].header;
                if (loop_of(holder) != around || is_next_round || std::ranges::count(queue, next) > 0) continue;
                size_t alike = 0;
                size_t all = 0;
                for (size_t at = function_.graph.blocks[next].first; at < function_.graph.blocks[next].end; ++at) {
                    if (!is_float_work(function_.meaning(at))) continue;
                    ++all;
                    alike += loop.float_lines.count(line_within(loop.place, function_.frames(at)));
                }
                if (alike < all || (loop.is_on_one_line() && !work.includes(work_of(function_, {next})))) continue;
                queue.push_back(next);
                if (all > 0) found_.remainders.insert_or_assign(next, found_.of_cycle[id]);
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
