#include "collector/store/store.h"

#include <gtest/gtest.h>

#include <thread>

#include "collector/store/journal.h"

namespace strobo::collector {
namespace {

TEST(Journals, GiveEachThreadsItemsWholeAndInOrderWhileMoreAreAdded) {
    constexpr int kThreads = 4;
    constexpr size_t kItems = 4000;
    const auto item_of = [](size_t number) {
        return std::string(number * 37 % 900, static_cast<char>('a' + number % 26));
    };
    Journal journal(InChild::wiped);
    std::vector<std::jthread> threads;
    for (uint8_t tag = 0; tag < kThreads; ++tag) {
        threads.emplace_back([&, tag] {
            for (size_t number = 0; number < kItems; ++number) EXPECT_TRUE(journal.add(tag, {item_of(number), "."}));
        });
    }
    size_t seen[kThreads] = {};
    Journal::Cursor cursor{};
    for (size_t all = 0; all < kThreads * kItems;) {
        const auto item = journal.peek(cursor);
        if (!item) continue;
        ASSERT_EQ(item->bytes, item_of(seen[item->tag]++) + ".");
        Journal::advance(cursor, *item);
        journal.discard_before(cursor);
        ++all;
    }
    EXPECT_FALSE(journal.peek(cursor));
    EXPECT_FALSE(journal.add(0, {std::string(Journal::kMaxItemBytes + 1, 'x')}));
}

TEST(NetworkWrites, KeepThePromisedLossAndComeLessThanOnceAMinuteAfterAnHour) {
    constexpr Nanoseconds kSlowWrite = 300 * kMillisecond;
    for (Nanoseconds age = 0; age < 48 * 3600 * kSecond;) {
        const Nanoseconds wait = longest_wait_in_memory(age);
        if (age > 3600 * kSecond) {
            ASSERT_GT(wait, 60 * kSecond);
        }
        age += wait;
        ASSERT_LE(wait + kSlowWrite, std::max(2 * kSecond, (age + kSlowWrite) / 50)) << age;
    }
}

}  // namespace
}  // namespace strobo::collector
