// small_allocations malloc|new MILLIONS: replaces that many blocks of 16 to 240 bytes, and does nothing else.
#include <cstdlib>

int main(int /*argc*/, char** argv) {
    constexpr unsigned kLive = 1024;
    static char* blocks[kLive];
    const bool by_new = argv[1][0] == 'n';
    for (unsigned round = 0, rounds = std::atoi(argv[2]) * 1'000'000; round < rounds; ++round) {
        char*& block = blocks[round % kLive];
        const size_t bytes = 16 + round * 7 % 15 * 16;
        by_new ? operator delete(block) : std::free(block);
        block = static_cast<char*>(by_new ? operator new(bytes) : std::malloc(bytes));
        *static_cast<volatile char*>(block) = 1;
    }
}
