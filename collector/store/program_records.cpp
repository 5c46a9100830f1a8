#include "collector/store/program_records.h"

#include <atomic>

#include "collector/store/profile_file.h"

namespace strobo::collector {
namespace {

struct RegionName {
    uint32_t parent;
    Text<256> name;
};

constexpr uint32_t kMaxRegions = 4096;
constinit RegionName region_names[kMaxRegions]{};
std::atomic<uint32_t> last_region;

/// Writes items `first` up to `end`, in as many blobs as they need.
template <typename Encode>
void write_region_blobs(size_t first, size_t end, Encode encode) noexcept {
    constexpr size_t kItemsPerBlob = 32;
    if (first == end) return;
    run_errand([&] {
        BlobWriter writer;
        for (; first < end; first += kItemsPerBlob) {
            writer.write(format::BlobKind::regions, [&](format::Message& message) {
                for (size_t i = first; i < std::min(end, first + kItemsPerBlob); ++i) encode(message, i);
            });
        }
    });
}

void encode_region_name(format::Message& message, size_t id) noexcept {
    message.nested(format::RegionsField::name, [&] {
        message.number(format::RegionNameField::id, id);
        message.number(format::RegionNameField::parent, region_names[id].parent);
        message.text(format::RegionNameField::name, region_names[id].name.view());
    });
}

}  // namespace

uint32_t record_region(uint32_t parent, std::string_view name) noexcept {
    const uint32_t id = ++last_region;
    if (id >= kMaxRegions) return 0;
    region_names[id] = {parent, Text<256>(name)};
    write_region_blobs(id, id + 1, encode_region_name);
    return id;
}

void record_inherited_regions() noexcept {
    write_region_blobs(1, std::min(last_region + 1, kMaxRegions), encode_region_name);
}

void record_region_totals(std::span<const strobo_region_record> records) noexcept {
    write_region_blobs(0, records.size(), [&](format::Message& message, size_t i) {
        const strobo_region_record& record = records[i];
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
    });
}

void record_note(std::string_view text, bool from_program) noexcept {
    write_blob(format::BlobKind::note, [&](format::Message& message) {
        message.text(format::NoteField::text, {text.data(), std::min(text.size(), format::kMaxMessageBytes / 2)});
        if (from_program) message.number(format::NoteField::from_program, 1);
    });
}

}  // namespace strobo::collector
