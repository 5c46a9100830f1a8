#include "collector/sampling/call_counts.h"

#include <algorithm>
#include <new>

#include "collector/python/interpreter.h"

namespace strobo::collector {

bool CallCounts::Row::has_same_python_frames() const noexcept {
    const python::Interpreter* python = python::interpreter.load(std::memory_order_acquire);
    if (python == nullptr || python->thread_state() != python_thread) return false;
    // In order, since a word may be read only once those that lead to it have been found unchanged.
    return std::ranges::all_of(slots().subspan(return_count), [](const Slot& slot) {
        return *static_cast<const volatile uintptr_t*>(slot.place) == slot.word;
    });
}

CallCounts::Row* CallCounts::insert(const Key& key, const Proof& proof, format::Stack stack) noexcept {
    const auto places = proof.places;
    uint16_t& bucket = buckets_[bucket_of(key)];
    const Row head{.key = key,
                   .python_thread = proof.python_thread,
                   .next_in_bucket = bucket,
                   .return_count = static_cast<uint16_t>(proof.return_count),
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
