#include "collector/sampling/call_counts.h"

#include <algorithm>
#include <new>

namespace strobo::collector {

CallCounts::Row* CallCounts::insert(const Key& key, std::span<const uintptr_t* const> places,
                                    format::Stack stack) noexcept {
    uint16_t& bucket = buckets_[bucket_of(key)];
    const Row head{.key = key,
                   .next_in_bucket = bucket,
                   .slot_count = static_cast<uint16_t>(places.size()),
                   .frame_count = static_cast<uint16_t>(stack.frames.size()),
                   .whole = stack.whole};
    if (used_words_ + head.words() > kWords) return nullptr;
    Row* row = new (&row_at(used_words_)) Row(head);
    auto* slot = reinterpret_cast<Row::Slot*>(row + 1);
    for (const uintptr_t* place : places) *slot++ = {place, *place};
    std::ranges::copy(stack.frames, reinterpret_cast<format::Frame*>(slot));
    bucket = static_cast<uint16_t>(used_words_ + 1);
    used_words_ += head.words();
    return row;
}

void CallCounts::clear() noexcept {
    used_words_ = 0;
    std::ranges::fill(buckets_, 0);
}

}  // namespace strobo::collector
