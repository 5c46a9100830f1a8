// An input is a .live file.

#include <cstring>

#include "tests/fuzz/mutation.h"
#include "tests/fuzz/read_process.h"
#include "tests/support/made_up_process.h"

using namespace strobo::format;
using namespace strobo::test;

namespace {

void renew_checks(LiveTable& table) {
    auto commit = std::bit_cast<Commit>(table.commit);
    commit.check = commit.expected_check();
    table.commit = std::bit_cast<uint64_t>(commit);
    if (table.event_count > kMaxEvents) return;
    const auto renew = [](uint64_t* rows, size_t count, size_t words) {
        for (uint64_t* row = rows; row < rows + count * words; row += words) row[0] = row_check(row, words);
    };
    renew(table.lost, 1, std::size(table.lost));
    if (table.end[0] != 0) renew(table.end, 1, std::size(table.end));
    if (table.version > 1) renew(table.owner, 1, std::size(table.owner));
    renew(table.entries, std::min<size_t>(commit.entries, table.entry_capacity()), entry_words(table.event_count));
    renew(table.threads, std::min<size_t>(commit.threads, table.thread_capacity()),
          thread_words(table.event_count) - (table.version == 1 ? 1 : 0));
    for (LiveNode& node : std::span(table.nodes, std::min<size_t>(commit.nodes, LiveTable::kNodes)))
        node.check = node.expected_check();
}

}  // namespace

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size, unsigned seed) {
    if (size < sizeof(LiveTable) || seed % 64 == 0) return LLVMFuzzerMutate(data, size, max_size);
    // Only the beginning of each part of a table is in use.
    constexpr std::pair<size_t, size_t> kUsed[] = {{0, offsetof(LiveTable, redo)},
                                                   {offsetof(LiveTable, end), 1024},
                                                   {offsetof(LiveTable, threads), 256},
                                                   {offsetof(LiveTable, nodes), 256}};
    const auto [start, length] = kUsed[seed / 64 % std::size(kUsed)];
    LLVMFuzzerMutate(data + start, length, length);
    if (seed % 8 == 1) return size;
    static LiveTable table;
    std::memcpy(&table, data, sizeof table);
    renew_checks(table);
    std::memcpy(data, &table, sizeof table);
    return size;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    static const std::string header = blob_of(BlobKind::process, [](Message& message) {
        for (const char* event : {"page-faults", "context-switches"}) message.text(ProcessField::event, event);
    });
    const std::string live = text_of(data, size);
    read_process(header, &live);
    return 0;
}
