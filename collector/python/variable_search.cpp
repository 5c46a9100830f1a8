#include "collector/python/variable_search.h"

#include <algorithm>
#include <array>
#include <utility>

#include "collector/system/memory.h"

namespace strobo::collector::python {
namespace {

constexpr uintptr_t kWord = sizeof(uintptr_t);

/// From an object's type on.
struct ObjectStart {
    uintptr_t type;
    int64_t first_field;
    uint32_t digits[2];

    ObjectStart() = default;
    ObjectStart(const Layout& layout, uintptr_t object) noexcept
        : ObjectStart(read_or_zero<ObjectStart>(object + layout.object_type)) {}

    [[nodiscard]] uint64_t value(const Layout& layout, bool is_int) const noexcept {
        if (!is_int) return first_field;
        constexpr int kDigitBits = 30;
        const int64_t count = layout.minor_version >= 12 ? first_field >> 3 : first_field;
        return count == 0 ? 0 : digits[0] | (count > 1 || count < -1 ? uint64_t{digits[1]} << kDigitBits : 0);
    }
};

/// From 3.14, pointers in frames have tags in their lowest bits.
uintptr_t untagged(uintptr_t pointer) noexcept { return pointer & ~uintptr_t{3}; }

bool can_be_pointer(uintptr_t word) noexcept { return word >= 0x10000 && word >> 48 == 0 && word % kWord == 0; }

}  // namespace

uint64_t value_of(const Layout& layout, Variable variable) noexcept {
    return ObjectStart(layout, untagged(read_or_zero<uintptr_t>(variable.slot))).value(layout, variable.is_int);
}

VariableSearch::Kind VariableSearch::kind_of(uintptr_t type) noexcept {
    if (!can_be_pointer(type)) return Kind::none;
    auto& known = known_types_[type / kWord % std::size(known_types_)];
    if (known.type == type) return known.kind;
    // These fields have had their places, and these flags their meanings, in every version.
    constexpr size_t kBasicSize = 2, kFlags = 19;
    constexpr uintptr_t kHeapType = 1U << 9, kHasPointers = 1U << 14, kInt = 1U << 24, kList = 1U << 25,
                        kDict = 1U << 29, kType = 1U << 31;
    const auto fields = read_or_zero<std::array<uintptr_t, kFlags + 1>>(type + layout_->object_size);
    const uintptr_t flags = fields[kFlags];
    const bool holds_one_pointer = (flags & kHasPointers) != 0 && fields[kBasicSize] == layout_->object_size + kWord;
    known = {type, (flags & kInt) != 0                          ? Kind::integer
                   : (flags & kDict) != 0                       ? Kind::dict
                   : (flags & kList) != 0                       ? Kind::list
                   : (flags & (kHeapType | kType)) == kHeapType ? Kind::instance
                   : holds_one_pointer                          ? Kind::cell
                                                                : Kind::other};
    return known.kind;
}

void VariableSearch::add_block(Block block) noexcept {
    constexpr uint8_t kDeepest = 3;
    const std::span added(blocks_, block_count_);
    if (block.depth <= kDeepest && can_be_pointer(block.start) && block_count_ < std::size(blocks_) &&
        std::ranges::find(added, block.start, &Block::start) == added.end())
        blocks_[block_count_++] = block;
}

void VariableSearch::add_frames(uintptr_t thread_state) noexcept {
    constexpr size_t kMostFrames = 32;
    auto frame = read_or_zero<uintptr_t>(thread_state + layout_->thread_frame);
    if (layout_->record_previous != 0) frame = read_or_zero<uintptr_t>(frame + layout_->record_frame);
    for (uintptr_t callee = 0; frame != 0 && block_count_ < kMostFrames;) {
        // From 3.11, a frame mostly ends where its callee's starts.
        const size_t before = block_count_;
        add_block({frame, static_cast<uint8_t>(std::min((callee - frame) / kWord, kMostWords)), 1, 0});
        if (block_count_ == before) break;
        callee = std::exchange(frame, read_or_zero<uintptr_t>(frame + layout_->frame_previous));
    }
    // Few variables of the outer frames change, so these can't crowd out the others.
    std::reverse(blocks_, blocks_ + block_count_);
}

/// A module's own variables come after what it has imported.
void VariableSearch::add_newest_entries(uintptr_t keys, uint8_t depth) noexcept {
    const auto header = read_or_zero<std::array<uintptr_t, 5>>(keys);
    const bool is_old = layout_->minor_version < 11;
    const uintptr_t index_bytes =
        is_old ? header[1] * (header[1] <= UINT8_MAX ? 1 : 2) : uintptr_t{1} << (header[1] >> 8 & 63);
    const bool has_hashes = is_old || (header[1] >> 16 & UINT8_MAX) == 0;
    const uint8_t stride = has_hashes ? 3 : 2;
    const uintptr_t entries = keys + (is_old ? 5 : 4) * kWord + index_bytes, used = header[is_old ? 4 : 3];
    const uintptr_t taken = std::min(used, kMostWords / stride);
    // The value is an entry's last word.
    add_block({entries + ((used - taken + 1) * stride - 1) * kWord, static_cast<uint8_t>(taken), stride, depth});
}

void VariableSearch::add_insides(uintptr_t object, Kind kind, uint8_t depth) noexcept {
    constexpr uint8_t kAttributes = 24, kItems = 8;
    const uintptr_t fields = object + layout_->object_size;
    if (kind == Kind::cell) add_block({fields, 1, 1, depth});
    if (kind == Kind::list) add_block({read_or_zero<uintptr_t>(fields + kWord), kItems, 1, depth});
    if (kind == Kind::dict) {
        const auto [keys, values] = read_or_zero<std::array<uintptr_t, 2>>(fields + 2 * kWord);
        values != 0 ? add_block({values, kAttributes, 1, depth}) : add_newest_entries(keys, depth);
    }
    if (kind != Kind::instance) return;
    // Attributes lie in the object, in a dict that it or the words before it point to, or in an array of their own.
    add_block({object - 3 * kWord, kAttributes, 1, depth});
    if (layout_->minor_version == 11) add_block({read_or_zero<uintptr_t>(object - 4 * kWord), kAttributes, 1, depth});
    if (layout_->minor_version == 12)
        add_block({read_or_zero<uintptr_t>(object - 3 * kWord) + 1, kAttributes, 1, depth});
}

void VariableSearch::read_block(Block block) noexcept {
    uintptr_t words[kMostWords];
    size_t bytes = block.count * kWord * block.stride;
    if (!copy_if_readable(words, block.start, bytes)) {
        bytes = std::min(bytes, kSmallestPage - block.start % kSmallestPage);
        if (!copy_if_readable(words, block.start, bytes)) return;
    }
    for (size_t i = 0; i < bytes / kWord && found_count_ < std::size(found_); i += block.stride) {
        const uintptr_t object = untagged(words[i]), slot = block.start + i * kWord;
        const auto has_slot = [&](const Found& found) { return found.variable.slot == slot; };
        if (!can_be_pointer(object) || std::any_of(found_, found_ + found_count_, has_slot)) continue;
        const ObjectStart start(*layout_, object);
        const Kind kind = kind_of(start.type);
        found_[found_count_++] = {{slot, kind == Kind::integer}, start.value(*layout_, kind == Kind::integer)};
        add_insides(object, kind, block.depth + 1);
    }
}

std::span<const VariableSearch::Found> VariableSearch::run(const Layout& layout, uintptr_t thread_state) noexcept {
    layout_ = &layout;
    block_count_ = found_count_ = 0;
    add_frames(thread_state);
    for (size_t i = 0; i < block_count_ && found_count_ < std::size(found_); ++i) read_block(blocks_[i]);
    return {found_, found_count_};
}

}  // namespace strobo::collector::python
