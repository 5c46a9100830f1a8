#include "collector/store/journal.h"

#include <sys/mman.h>

#include <algorithm>

#include "runtime/safe/kernel/raw_call.h"

namespace strobo::collector {
namespace {

/// Each item follows a word that is 0 until the item is whole, and then holds its size and tag.
constexpr uint64_t kEndOfChunk = UINT64_MAX;
constexpr uint64_t item_word(uint8_t tag, size_t bytes) noexcept { return uint64_t{bytes} << 16 | tag << 8 | 1; }
constexpr uint32_t words_for(size_t bytes) noexcept { return static_cast<uint32_t>(1 + (bytes + 7) / 8); }

}  // namespace

struct Journal::Chunk {
    static constexpr uint32_t kWords = 32 * 1024 - 4;
    std::atomic<Chunk*> next;
    std::atomic<uint64_t> taken;
    uint64_t words[kWords + 1];
};

Journal::Chunk* Journal::chunk_at(std::atomic<Chunk*>& link) const noexcept {
    Chunk* found = link;
    if (found != nullptr) return found;
    // The loser of a race leaves its pages mapped and untouched.
    auto* made = static_cast<Chunk*>(map_own(sizeof(Chunk), fate_));
    return link.compare_exchange_strong(found, made) ? made : found;
}

const char* Journal::add(uint8_t tag, std::initializer_list<std::string_view> parts) noexcept {
    size_t bytes = 0;
    for (const std::string_view part : parts) bytes += part.size();
    if (bytes > kMaxItemBytes) return nullptr;
    Chunk* last = last_;
    for (Chunk* chunk = last != nullptr ? last : chunk_at(first_); chunk != nullptr;
         last_ = chunk = chunk_at(chunk->next)) {
        const uint64_t at = chunk->taken.fetch_add(words_for(bytes));
        if (at > Chunk::kWords) continue;
        const bool fits = at + words_for(bytes) <= Chunk::kWords;
        if (fits) {
            auto* next = reinterpret_cast<char*>(&chunk->words[at + 1]);
            for (const std::string_view part : parts) next = std::copy_n(part.data(), part.size(), next);
        }
        std::atomic_ref(chunk->words[at]).store(fits ? item_word(tag, bytes) : kEndOfChunk, std::memory_order_release);
        if (fits) return reinterpret_cast<const char*>(&chunk->words[at + 1]);
    }
    return nullptr;
}

std::optional<Journal::Item> Journal::peek(Cursor& cursor) const noexcept {
    if (cursor.chunk == nullptr) cursor.chunk = first_;
    while (cursor.chunk != nullptr) {
        uint64_t* place = &cursor.chunk->words[cursor.offset];
        const uint64_t word = std::atomic_ref(*place).load(std::memory_order_acquire);
        if (word == 0) break;
        if (word != kEndOfChunk)
            return Item{static_cast<uint8_t>(word >> 8), {reinterpret_cast<char*>(place + 1), word >> 16}};
        if (cursor.chunk->next == nullptr) break;
        cursor = {cursor.chunk->next, 0};
    }
    return std::nullopt;
}

void Journal::advance(Cursor& cursor, const Item& item) noexcept { cursor.offset += words_for(item.bytes.size()); }

void Journal::discard_before(const Cursor& cursor) noexcept {
    if (oldest_in_use_ == nullptr) oldest_in_use_ = first_;
    for (; cursor.chunk != nullptr && oldest_in_use_ != cursor.chunk; oldest_in_use_ = oldest_in_use_->next) {
        // The first page stays: a slow thread may still follow its link.
        raw_call(SYS_madvise, address_of(oldest_in_use_) + page_bytes, sizeof(Chunk) - page_bytes, MADV_DONTNEED);
    }
}

void Journal::forget() noexcept { first_ = last_ = oldest_in_use_ = nullptr; }

}  // namespace strobo::collector
