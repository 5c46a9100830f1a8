#include "collector/python/frames.h"

#include <bit>
#include <utility>

#include "collector/python/code_names.h"
#include "runtime/safe/format/python.h"

namespace strobo::collector::python {
namespace {

constexpr uintptr_t kInstructionBytes = 2;

class FrameReader {
public:
    FrameReader(const Layout& layout, Objects& objects, Frames& frames, const Leaf& leaf) noexcept
        : layout_(layout), objects_(objects), names_(layout, objects), frames_(frames), leaf_(leaf) {}

    void read(uintptr_t thread_state) noexcept {
        const uintptr_t first = objects_.read_witness(thread_state + layout_.thread_frame);
        Chain chain = has_records() ? follow_record(first) : follow(first);
        // The evaluator links its record before it fills it in, and it then leads to whatever lay there.
        if (has_records() && (chain == Chain::broken || contradicts_outer_record(first)))
            chain = follow_record(objects_.read(first + layout_.record_previous));
        // Its link may be missing too. But each call keeps its record at the same place among its locals.
        if (has_records() && (chain == Chain::broken || frames_.count == 0) && leaf_.outer_call != 0 &&
            leaf_.locals.holds(first))
            chain = follow_record(leaf_.outer_call + (first - leaf_.locals.start));
        if (chain == Chain::broken) frames_.count = frames_.group_count = 0;
        frames_.whole = chain == Chain::whole;
    }

private:
    enum class Chain : uint8_t { whole, cut, broken };

    [[nodiscard]] bool has_records() const noexcept { return layout_.record_previous != 0; }

    /// A call of the evaluator runs at least one frame, and leads on to the one that the call before it was running.
    bool contradicts_outer_record(uintptr_t record) noexcept {
        if (!leaf_.locals.holds(record)) return false;
        const uintptr_t outer = objects_.read(record + layout_.record_previous);
        const size_t least_groups = leaf_.is_at_start && leaf_.outer_call != 0 ? 2 : 0;
        return outer == 0 || frames_.count == 0 || frames_.group_count < least_groups ||
               (outside_first_group_ && *outside_first_group_ != objects_.read(outer + layout_.record_frame));
    }

    Chain follow_record(uintptr_t record) noexcept {
        record_ = record;
        return record == 0 ? Chain::broken : follow(objects_.read_witness(record + layout_.record_frame));
    }

    Chain follow(uintptr_t frame) noexcept {
        frames_.count = frames_.group_count = 0;
        ends_with_passing_generator_ = false;
        objects_.set_alive(false);
        // Only the innermost can be half built or half gone. Its callers are then still worth having.
        if (frame != 0 && !add(frame)) {
            frame = objects_.read(frame + layout_.frame_previous);
            if (!add(frame)) return Chain::broken;
        }
        // A cycle comes back to the landmark, which moves on ever more seldom.
        for (uintptr_t passed = 1, landmark = 0; frame != 0; ++passed) {
            if (std::has_single_bit(passed)) landmark = frame;
            // A half-built frame can still lead to the caller of the last one in its place, which may be dead.
            objects_.set_alive(frames_.count >= 2 && !leaf_.is_at_start);
            const uintptr_t last = std::exchange(frame, objects_.read_witness(frame + layout_.frame_previous));
            if (frames_.group_count == 1 && !outside_first_group_) outside_first_group_ = frame;
            if (frame == 0) return ending_at(last);
            if (frame == landmark) return Chain::broken;
            if (frames_.count == Frames::kMostFrames || frames_.group_count == Frames::kMostGroups) return Chain::cut;
            if (!add(frame)) return leaf_.is_evaluator ? Chain::broken : Chain::cut;
        }
        return Chain::whole;
    }

    Chain ending_at(uintptr_t outermost) noexcept {
        // 3.9 and 3.10 do not always link a generator to its callers while it passes an exception on.
        if (layout_.minor_version < 11 && is_resting_generator(outermost)) {
            frames_.runs_innermost = frames_.count > 1;
            return Chain::cut;
        }
        // Some call of the evaluator runs every frame.
        const size_t grouped = frames_.group_count > 0 ? frames_.groups[frames_.group_count - 1].end : 0;
        return grouped < frames_.count ? Chain::broken : ends_with_passing_generator_ ? Chain::cut : Chain::whole;
    }

    /// Its index plus one. Missing if it lies outside the code.
    std::optional<uintptr_t> instruction_of(uintptr_t frame, uintptr_t code) noexcept {
        const uintptr_t field = frame + layout_.frame_instruction;
        if (layout_.minor_version < 11) {
            const auto last = objects_.read_witness<int32_t>(field);
            return last < 0 ? 0 : (layout_.minor_version == 9 ? last / kInstructionBytes : last) + 1;
        }
        uintptr_t first = code + layout_.code_instructions;
        if (layout_.code_copies != 0) {
            const uintptr_t number = objects_.read<uint32_t>(frame + layout_.frame_copy_number);
            first = objects_.read(objects_.read(code + layout_.code_copies) + (number + 1) * sizeof(uintptr_t));
        }
        const uintptr_t place = (objects_.read_witness(field) + kInstructionBytes - first) / kInstructionBytes;
        return place <= objects_.read(code + layout_.object_size) ? std::optional(place) : std::nullopt;
    }

    std::optional<format::PythonFrame> place_in(uintptr_t frame) noexcept {
        // From 3.14 the pointer has tags in its lowest bits.
        const uintptr_t code = objects_.read_witness(frame + layout_.frame_code) & ~uintptr_t{3};
        const auto id = names_.id_of(code);
        const auto place = id ? instruction_of(frame, code) : std::nullopt;
        if (!place) return std::nullopt;
        return format::PythonFrame{*id,
                                   static_cast<uint32_t>(std::min<uintptr_t>(*place, format::PythonFrame::kLastPlace))};
    }

    /// An exception that is thrown into a generator passes through those that delegate to it. Their frames are linked
    /// meanwhile, but no call of the evaluator runs them.
    bool only_passes_exception(uintptr_t frame) noexcept {
        return frames_.group_count > 0 && frames_.groups[frames_.group_count - 1].end == frames_.count &&
               is_resting_generator(frame);
    }

    bool is_resting_generator(uintptr_t frame) noexcept {
        const uintptr_t saved = frame + layout_.frame_saved_stack, generator = frame + layout_.frame_generator;
        constexpr uint8_t kOwnedByGenerator = 1;
        if (layout_.minor_version >= 14) {
            const uintptr_t next = objects_.read(frame + layout_.frame_instruction);
            return objects_.read<uint8_t>(generator) == kOwnedByGenerator &&
                   objects_.read<uint16_t>(next - kInstructionBytes) == layout_.yield_from;
        }
        if (layout_.minor_version == 9) return objects_.read(saved) != 0 && objects_.read(generator) != 0;
        if (objects_.read<int32_t>(saved) < 0) return false;
        return layout_.minor_version == 10 ? objects_.read(generator) != 0
                                           : objects_.read<uint8_t>(generator) == kOwnedByGenerator;
    }

    bool add(uintptr_t frame) noexcept {
        objects_.footprint.add(frame, layout_.frame_instruction + 2 * sizeof(uintptr_t));
        const int version = layout_.minor_version;
        const auto mark = version < 11 ? 0 : objects_.read<uint8_t>(frame + layout_.frame_entry_mark);
        // Such a frame is no function's. It lies on the native stack, and is the last of its group.
        constexpr uint8_t kOwnedByEvaluator = 3;
        if (version >= 12 && mark == kOwnedByEvaluator) {
            frames_.groups[frames_.group_count++] = {frames_.count, frame};
            return true;
        }
        const auto place = place_in(frame);
        if (!place) return false;
        ends_with_passing_generator_ = only_passes_exception(frame);
        frames_.frames[frames_.count++] = place->packed();
        if (ends_with_passing_generator_) {
            frames_.groups[frames_.group_count - 1].end = frames_.count;
            return true;
        }
        if (version < 11 || (version == 11 && mark != 0))
            frames_.groups[frames_.group_count++] = {frames_.count, record_};
        if (version == 11 && mark != 0) record_ = objects_.read(record_ + layout_.record_previous);
        return true;
    }

    const Layout& layout_;
    Objects& objects_;
    CodeNames names_;
    Frames& frames_;
    const Leaf& leaf_;
    /// The caller of the frames that the innermost call of the evaluator runs.
    std::optional<uintptr_t> outside_first_group_;
    uintptr_t record_ = 0;
    bool ends_with_passing_generator_ = false;
};

}  // namespace

// Flattened, since a frame takes some twenty reads, and each is cheaper than a call.
[[gnu::flatten]] void read_frames(const Layout& layout, uintptr_t thread_state, const Leaf& leaf, Objects& objects,
                                  Frames& frames) noexcept {
    FrameReader(layout, objects, frames, leaf).read(thread_state);
    const size_t grouped = frames.group_count > 0 ? frames.groups[frames.group_count - 1].end : 0;
    if (grouped < frames.count) frames.groups[frames.group_count++] = {frames.count, 0};
}

}  // namespace strobo::collector::python
