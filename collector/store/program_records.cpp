#include "collector/store/program_records.h"

#include <atomic>

#include "collector/store/journal.h"
#include "collector/store/store.h"
#include "collector/store/writer.h"
#include "collector/system/this_process.h"

namespace strobo::collector {
namespace {

using format::BlobKind;

/// Each item is a message, tagged with its kind of blob.
constinit Journal inherited_records(InChild::kept);
constinit Journal other_records(InChild::wiped);
Journal::Cursor stored_inherited, stored_others;
std::atomic<uint32_t> last_region;
std::atomic<Nanoseconds> names_wanted_at;
std::atomic<bool> files_are_mixed_up;

constexpr size_t kLongestText = size_t{30} * 1024;

template <typename Fill>
void add_record(Journal& journal, BlobKind kind, Fill fill) noexcept {
    char buffer[kLongestText + 1024];
    format::Message message(buffer);
    fill(message);
    if (!message.overflowed()) journal.add(static_cast<uint8_t>(kind), {message.bytes()});
}

bool store_journal(const Journal& journal, Journal::Cursor& cursor, PendingBlobs& pending) noexcept {
    while (const auto first = journal.peek(cursor)) {
        const auto kind = static_cast<BlobKind>(first->tag);
        // All but notes only have repeated fields, so a row of them is a message too.
        const auto fill = [&](format::Message& message) {
            // No kind of blob has the empty item's tag.
            for (auto item = *first; item.tag == first->tag; item = journal.peek(cursor).value_or(Journal::Item{})) {
                message.append(item.bytes);
                Journal::advance(cursor, item);
                if (kind == BlobKind::note || message.bytes().size() > format::kMaxMessageBytes / 2) break;
            }
        };
        if (!pending.add(kind, fill)) return false;
    }
    return true;
}

}  // namespace

uint32_t record_region(uint32_t parent, std::string_view name) noexcept {
    // An entry's key has 16 bits for it, and a reader keeps one id for regions that it doesn't know.
    constexpr uint32_t kMaxRegions = 65534;
    const uint32_t id = ++last_region;
    if (id == kMaxRegions + 1) record_note("regions past the 65,534th of a process are left out", false);
    if (id > kMaxRegions) return 0;
    add_record(inherited_records, BlobKind::regions, [&](format::Message& message) {
        message.nested(format::RegionsField::name, [&] {
            message.number(format::RegionNameField::id, id);
            message.number(format::RegionNameField::parent, parent);
            message.text(format::RegionNameField::name, {name.data(), std::min(name.size(), kLongestText)});
        });
    });
    want_writer_for_records();
    return id;
}

void record_region_totals(std::span<const strobo_region_record> records) noexcept {
    const auto encode = [](const strobo_region_record& record, format::Message& message) {
        message.nested(format::RegionsField::totals, [&] {
            using enum format::RegionTotalsField;
            message.number(id, record.region);
            message.number(tid, record.tid);
            message.number(calls, record.calls);
            message.number(wall, record.wall_ns);
            message.number(cpu, record.cpu_ns);
            for (size_t event = 0; event < record.event_count; ++event) {
                message.text(event_name, record.event_names[event]);
                message.number(event_count, format::zigzag(record.event_counts[event]));
            }
        });
    };
    for (const strobo_region_record& record : records) {
        add_record(other_records, BlobKind::regions, [&](format::Message& message) { encode(record, message); });
    }
    send_records_to_writer();
}

void record_note(std::string_view text, bool from_program) noexcept {
    add_record(other_records, BlobKind::note, [&](format::Message& message) {
        message.text(format::NoteField::text, {text.data(), std::min(text.size(), kLongestText)});
        if (from_program) message.number(format::NoteField::from_program, 1);
    });
    send_records_to_writer();
}

void record_measured_amounts(uint64_t amount_bits) noexcept {
    add_record(inherited_records, BlobKind::amounts,
               [&](format::Message& message) { message.number(format::AmountsField::measured, amount_bits); });
    want_writer_for_records();
}

void record_label_name(format::Label label, std::string_view text) noexcept {
    add_record(other_records, BlobKind::amounts, [&](format::Message& message) {
        message.nested(format::AmountsField::name, [&] {
            message.number(format::LabelNameField::label, label.bits);
            message.text(format::LabelNameField::text, {text.data(), std::min(text.size(), kLongestText)});
        });
    });
    // A program can open thousands of files in a second, and starting the writer costs more than each of them.
    constexpr Nanoseconds kBetweenNames = 50 * kMillisecond;
    const Nanoseconds now = this_process.age();
    if (now >= names_wanted_at) names_wanted_at = std::max(now, names_wanted_at + kBetweenNames);
    want_writer(std::min(note_unwritten(now), names_wanted_at.load()));
}

void record_loaded_code(std::string_view path) noexcept {
    add_record(other_records, BlobKind::modules,
               [&](format::Message& message) { message.text(format::ModulesField::loaded_code, path); });
    want_writer_for_records();
}

void record_mixed_up_files() noexcept {
    if (files_are_mixed_up.exchange(true)) return;
    add_record(other_records, BlobKind::amounts,
               [&](format::Message& message) { message.number(format::AmountsField::mixed_up, 1); });
    want_writer_for_records();
}

bool store_program_records(PendingBlobs& pending) noexcept {
    const bool all = store_journal(inherited_records, stored_inherited, pending) &&
                     store_journal(other_records, stored_others, pending);
    other_records.discard_before(stored_others);
    return all;
}

void restart_program_records() noexcept {
    other_records.forget();
    names_wanted_at = 0;
    files_are_mixed_up = false;
    stored_inherited = stored_others = {};
}

}  // namespace strobo::collector
