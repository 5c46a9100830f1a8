// No walk may fault, whatever it is given and whatever other threads do meanwhile.

#include <dlfcn.h>
#include <gtest/gtest.h>
#include <sys/mman.h>

#include <random>
#include <thread>

#include "collector/system/own_memory.h"
#include "collector/unwind/frame_section.h"
#include "collector/unwind/libunwind/find_rule.h"
#include "tests/unit/unwind/walking.h"

namespace strobo::test {
namespace {

using namespace collector;

constexpr size_t kWordsInPage = kSmallestPage / sizeof(uintptr_t);

/// Words that look as if they meant something: places in the stack itself, and true return addresses.
void fill_with_lures(std::span<uintptr_t> words, std::mt19937_64& random) {
    const std::vector code = stack_here().addresses;
    for (uintptr_t& word : words) {
        const uintptr_t choices[] = {address_of(&words[random() % words.size()]), code[random() % code.size()] + 1,
                                     random()};
        word = choices[random() % std::size(choices)];
    }
}

TEST(Hazards, GuardPagesInTheThreadsOwnStackStopAGuess) {
    std::mt19937_64 random(1);
    const size_t page = sysconf(_SC_PAGESIZE), page_words = page / sizeof(uintptr_t);
    const std::span stack(static_cast<uintptr_t*>(map_pages(8 * page)), 8 * page_words);
    fill_with_lures(stack, random);
    for (const int guard : {2, 5}) mprotect(&stack[guard * page_words], page, PROT_NONE);
    Unwinder unwinder = new_unwinder();
    unwinder.set_stack({address_of(stack.data()), address_of(stack.data() + stack.size())});
    size_t deepest = 0;
    for (int round = 0; round < 3000; ++round) {
        // Generated code, as far as the walk can tell, and nonsense too.
        const uintptr_t pc = address_of(&stack[random() % page_words]);
        const Registers registers{pc, address_of(&stack[random() % page_words]),
                                  address_of(&stack[random() % stack.size()]), random()};
        format::Frame frames[64];
        deepest = std::max(deepest, unwinder.walk(registers, frames).depth);
    }
    EXPECT_GE(deepest, 3);
    unmap_pages(stack.data(), stack.size_bytes());
}

TEST(Hazards, AFibersStackAndALibraryCanVanishDuringAWalk) {
    const Library original("gcc -O2", "frames.c", "for i in $(seq 40); do cp library.so library.so.$i; done");
    std::vector<uintptr_t> lures(4 * kWordsInPage);
    std::mt19937_64 random(2);
    fill_with_lures(lures, random);
    const size_t stack_bytes = lures.size() * sizeof(uintptr_t);
    void* stack = map_pages(stack_bytes);
    std::atomic<uintptr_t> code = 0;
    std::atomic<size_t> in_library = 0;
    const std::jthread unloader([&](const std::stop_token& stop) {
        // Under many names, so that there is always something new to learn.
        for (int round = 0; !stop.stop_requested(); ++round) {
            void* library = dlopen((original.path() + "." + std::to_string(round % 40 + 1)).c_str(), RTLD_NOW);
            std::memcpy(
                mmap(stack, stack_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0),
                lures.data(), stack_bytes);
            code = address_of(dlsym(library, "saves_everything"));
            std::this_thread::sleep_for(std::chrono::microseconds(100));
            dlclose(library);
            mprotect(stack, stack_bytes, PROT_NONE);
            std::this_thread::sleep_for(std::chrono::microseconds(20));
        }
    });
    Unwinder unwinder = new_unwinder();
    size_t while_unloaded = 0;
    while (in_library < 10000 || while_unloaded < 10000) {
        const auto place = [&] { return address_of(stack) + random() % lures.size() * sizeof(uintptr_t); };
        format::Frame frames[64];
        ASSERT_GE(unwinder.walk({code + random() % 800, place(), place(), place()}, frames).count, 1);
        frames[0].module() != 0 ? ++in_library : ++while_unloaded;
    }
}

TEST(Hazards, ADamagedFrameSectionIsReadWithinItsBounds) {
    const Sandbox sandbox;
    std::mt19937_64 random(3);
    const size_t page = sysconf(_SC_PAGESIZE);
    auto* pages = static_cast<uint8_t*>(map_pages(3 * page));
    for (const int guard : {0, 2}) mprotect(pages + guard * page, page, PROT_NONE);
    for (const auto format : {FrameSection::Format::eh_frame, FrameSection::Format::debug_frame}) {
        const bool is_debug = format == FrameSection::Format::debug_frame;
        const Library library(is_debug ? "gcc -O2 -g -fno-asynchronous-unwind-tables -fno-unwind-tables" : "gcc -O2",
                              "frames.c");
        sandbox.output_of("objcopy --dump-section " + std::string(is_debug ? ".debug_frame" : ".eh_frame") +
                          "=section " + library.path() + " rest");
        std::string intact = sandbox.read("section");
        intact.resize((intact.size() + 7) / 8 * 8);
        size_t described = 0;
        for (int round = 0; round < 200; ++round) {
            const std::span bytes(pages + 2 * page - intact.size(), intact.size());
            std::ranges::copy(intact, bytes.begin());
            for (int damage = 0; damage < 6; ++damage) bytes[random() % bytes.size()] = random();
            FrameSection section{};
            section.adopt(bytes, 0x2100, format);
            for (uintptr_t code = 0x400; code < 0x1800; code += 61) {
                described += find_rule(section, code, kExtraRegister).is_described() ? 1 : 0;
            }
        }
        EXPECT_GT(described, 200);
    }
}

TEST(Hazards, AFileThatIsCutShortOrIsNoElfFileAddsNothing) {
    const Library library("gcc -O2 -Wl,--no-eh-frame-hdr", "frames.c",
                          "head -c 3000 library.so > library.so.cut && head -c -700 library.so > library.so.end");
    for (const std::string& file : {library.path() + ".cut", library.path() + ".end", std::string("/dev/null"),
                                    std::string("/dev/zero"), std::string("/")}) {
        library.read_file(file);
        EXPECT_FALSE(stack_under(library.function<void(Callback*)>("never_returns")).whole) << file;
    }
    library.read_file();
    EXPECT_TRUE(stack_under(library.function<void(Callback*)>("never_returns")).whole);
}

}  // namespace
}  // namespace strobo::test
