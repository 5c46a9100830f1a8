#include "collector/memory/sites.h"

#include <algorithm>
#include <new>

#include "collector/memory/pages.h"

namespace strobo::memory {
namespace {

constexpr size_t kChunkBytes = size_t{256} * 1024;
constexpr size_t kChunksOfWholeStacks = 128, kChunks = 192;
constexpr size_t kInnermostFrames = 8;
constexpr int kSiteBucketBits = 13;

constinit std::atomic<char*> chunks[kChunks]{};
constinit std::atomic<size_t> used_bytes{0};
constinit std::atomic<Site*> site_buckets[1 << kSiteBucketBits]{};
constinit Site sites_without_stack[32]{};

void* take_room(size_t bytes) noexcept {
    for (;;) {
        const size_t start = used_bytes.fetch_add(bytes);
        if (start >= kChunks * kChunkBytes) return nullptr;
        if (start % kChunkBytes + bytes > kChunkBytes) continue;
        char* chunk = pages_at(chunks[start / kChunkBytes], kChunkBytes);
        return chunk != nullptr ? chunk + start % kChunkBytes : nullptr;
    }
}

/// Two threads can add the same stack at once. Both sites then count, and the reader adds them up.
Site* find_site(format::Stack stack, int shift, bool may_add) noexcept {
    uint64_t hash = shift * 2 + (stack.whole ? 1 : 0);
    for (const format::Frame frame : stack.frames) hash = (std::rotl(hash, 29) ^ frame.bits) * 0x9e3779b97f4a7c15;
    std::atomic<Site*>& bucket = site_buckets[hash >> (64 - kSiteBucketBits)];
    for (Site* site = bucket; site != nullptr; site = site->next_in_bucket) {
        if (site->hash == hash && site->shift == shift && std::ranges::equal(site->stack().frames, stack.frames))
            return site;
    }
    void* room = may_add ? take_room(sizeof(Site) + stack.frames.size_bytes()) : nullptr;
    if (room == nullptr) return nullptr;
    Site* site = new (room)
        Site{bucket, hash, static_cast<uint16_t>(stack.frames.size()), stack.whole, static_cast<uint8_t>(shift)};
    std::ranges::copy(stack.frames, reinterpret_cast<format::Frame*>(site + 1));
    while (!bucket.compare_exchange_weak(site->next_in_bucket, site)) continue;
    return site;
}

}  // namespace

Site* site_of(format::Stack stack, int shift) noexcept {
    if (Site* site = find_site(stack, shift, used_bytes < kChunksOfWholeStacks * kChunkBytes)) return site;
    Site* site = find_site({stack.frames.first(std::min(stack.frames.size(), kInnermostFrames)), false}, shift, true);
    return site != nullptr ? site : site_without_stack(shift);
}

Site* site_without_stack(int shift) noexcept {
    Site& site = sites_without_stack[shift];
    std::atomic_ref(site.shift).store(static_cast<uint8_t>(shift), std::memory_order_relaxed);
    return &site;
}

void for_each_site(void (*visit)(Site&) noexcept) noexcept {
    for (Site& site : sites_without_stack) visit(site);
    for (const std::atomic<Site*>& bucket : site_buckets) {
        for (Site* site = bucket; site != nullptr; site = site->next_in_bucket) visit(*site);
    }
}

}  // namespace strobo::memory
