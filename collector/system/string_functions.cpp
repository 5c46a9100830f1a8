// The string functions that the compiler and zstd call, for the collector alone: exports.map hides them. libc's can be
// replaced by a sanitizer's, which are not safe in a handler that has interrupted the sanitizer itself.

#include <cstddef>
#include <cstdint>

namespace {

using Word [[gnu::may_alias, gnu::aligned(1)]] = uint64_t;
struct [[gnu::may_alias, gnu::packed]] Block {
    uint64_t words[4];
};

/// Keeps the compiler from turning a loop back into a call of the function that it is in.
inline void keep_loop() noexcept { asm volatile(""); }

}  // namespace

extern "C" {

void* memmove(void* to, const void* from, size_t size) noexcept {
    auto* target = static_cast<char*>(to);
    const auto* source = static_cast<const char*>(from);
    if (static_cast<size_t>(target - source) < size) {
        for (; size > 0; --size, keep_loop()) target[size - 1] = source[size - 1];
        return to;
    }
    size_t done = 0;
    for (; size - done >= sizeof(Block); done += sizeof(Block), keep_loop()) {
        const Block block = *reinterpret_cast<const Block*>(source + done);
        *reinterpret_cast<Block*>(target + done) = block;
    }
    for (; size - done >= sizeof(Word); done += sizeof(Word), keep_loop()) {
        *reinterpret_cast<Word*>(target + done) = *reinterpret_cast<const Word*>(source + done);
    }
    for (; done < size; ++done, keep_loop()) target[done] = source[done];
    return to;
}

[[gnu::alias("memmove")]] void* memcpy(void* to, const void* from, size_t size) noexcept;

void* memset(void* to, int value, size_t size) noexcept {
    auto* target = static_cast<char*>(to);
    const uint64_t word = static_cast<uint8_t>(value) * 0x0101010101010101U;
    size_t done = 0;
    for (; size - done >= sizeof(Block); done += sizeof(Block), keep_loop()) {
        *reinterpret_cast<Block*>(target + done) = {word, word, word, word};
    }
    for (; size - done >= sizeof(Word); done += sizeof(Word), keep_loop()) {
        *reinterpret_cast<Word*>(target + done) = word;
    }
    for (; done < size; ++done, keep_loop()) target[done] = static_cast<char>(value);
    return to;
}

int memcmp(const void* left, const void* right, size_t size) noexcept {
    for (size_t i = 0; i < size; ++i, keep_loop()) {
        const int difference = static_cast<const uint8_t*>(left)[i] - static_cast<const uint8_t*>(right)[i];
        if (difference != 0) return difference;
    }
    return 0;
}

[[gnu::alias("memcmp")]] int bcmp(const void* left, const void* right, size_t size) noexcept;

void* memchr(const void* text, int value, size_t size) noexcept {
    const auto* bytes = static_cast<const uint8_t*>(text);
    for (size_t i = 0; i < size; ++i, keep_loop()) {
        if (bytes[i] == static_cast<uint8_t>(value)) return const_cast<uint8_t*>(bytes + i);
    }
    return nullptr;
}

size_t strnlen(const char* text, size_t limit) noexcept {
    size_t size = 0;
    for (; size < limit && text[size] != '\0'; keep_loop()) ++size;
    return size;
}

size_t strlen(const char* text) noexcept { return strnlen(text, SIZE_MAX); }
}
