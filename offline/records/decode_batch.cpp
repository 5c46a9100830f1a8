#include <array>

#include "offline/records/decode.h"
#include "offline/records/fields.h"

namespace strobo::records {
namespace {

using format::SamplesField;

Thread decode_thread(std::string_view message) {
    using enum format::ThreadField;
    Thread thread;
    Column totals;
    Column statuses;
    Column shares;
    for_each_field<format::ThreadField>(message, [&](auto field, Value value) {
        // clang-format off
        switch (field) {
            case serial:        thread.serial = value.number; break;
            case tid:           thread.tid = narrowed<int>(value.number); break;
            case name:          thread.name = value.bytes; break;
            case openmp_number: thread.openmp_number = narrowed<uint32_t>(value.number); break;
            case start:         thread.start = value.amount(); break;
            case last_seen:     thread.last_seen = value.amount(); break;
            case cpu:           thread.cpu = value.amount(); break;
            case overhead:      thread.overhead = value.amount(); break;
            case flags:         thread.flags = static_cast<uint32_t>(value.number); break;
            case event_total:   totals = Column(value.bytes); break;
            case event_status:  statuses = Column(value.bytes); break;
            case event_share:   shares = Column(value.bytes); break;
            case calibrated_overhead: thread.calibrated_overhead = value.amount(); break;
        }
        // clang-format on
    });
    while (!totals.empty() && thread.events.size() < format::kMaxEvents) {
        thread.events.push_back({signed_amount(totals.take()), static_cast<uint32_t>(statuses.take()),
                                 static_cast<double>(shares.take()) / 1e6});
    }
    return thread;
}

class BatchColumns {
public:
    void set(SamplesField field, std::string_view bytes) {
        if (field == SamplesField::entry_deltas && deltas_.size() < format::kMaxEvents) deltas_.emplace_back(bytes);
        if (field < SamplesField::entry_deltas) columns_[static_cast<size_t>(field)] = Column(bytes);
    }

    void take_nodes(Batch& batch) {
        while (!column(SamplesField::node_parent).empty()) {
            const uint64_t id = batch.first_node + batch.nodes.size();
            const uint64_t distance = take(SamplesField::node_parent);
            if (id >= kMaxTableNodes) throw Damage("a table has more than 65,536 nodes");
            if (distance == 0 || distance > id) throw Damage("a node comes before its parent");
            batch.nodes.push_back({take_frame(SamplesField::node_module, SamplesField::node_offset),
                                   static_cast<uint32_t>(id - distance)});
        }
    }

    void take_entries(Batch& batch) {
        constexpr size_t kMostEntries = size_t{1} << 16;
        uint64_t slice = 0;
        for (size_t count = 0; !column(SamplesField::entry_thread).empty(); ++count) {
            if (count == kMostEntries) throw Damage("a table has more than 65,536 entries");
            slice += static_cast<uint64_t>(unzigzag(take(SamplesField::entry_slice)));
            Entry entry = take_entry(narrowed<uint16_t>(slice, format::Slices::kLast));
            if (entry.thread >= batch.threads.size()) throw Damage("an entry has no thread");
            batch.entries.push_back(entry);
            for (size_t event = 0; event < deltas_.size(); ++event) {
                entry.measure = static_cast<uint8_t>(Entry::kDelta + event);
                entry.value = signed_amount(deltas_[event].take());
                if (entry.value != 0) batch.entries.push_back(entry);
            }
        }
    }

private:
    Column& column(SamplesField field) { return columns_[static_cast<size_t>(field)]; }
    uint64_t take(SamplesField field) { return column(field).take(); }

    format::Frame take_frame(SamplesField module, SamplesField offset) {
        return format::Frame::of(narrowed<uint16_t>(take(module)), take(offset));
    }

    Entry take_entry(uint16_t slice) {
        using enum SamplesField;
        const auto measure = narrowed<uint8_t>(take(entry_measure), Entry::kDelta - 1);
        const bool is_time = measure < static_cast<uint8_t>(format::Measure::overflow);
        return {.frame = take_frame(entry_module, entry_offset),
                .value = signed_amount(take(entry_value)) * (is_time ? format::kTimeUnit : 1),
                .callers = narrowed<uint32_t>(take(entry_callers)),
                .samples = narrowed<uint32_t>(take(entry_samples)),
                .slice = slice,
                .region = narrowed<uint16_t>(take(entry_region)),
                .measure = measure,
                .openmp = static_cast<format::OpenMpState>(narrowed<uint8_t>(take(entry_openmp), 3)),
                .thread = narrowed<uint8_t>(take(entry_thread))};
    }

    std::array<Column, static_cast<size_t>(SamplesField::entry_deltas)> columns_;
    std::vector<Column> deltas_;
};

}  // namespace

Batch decode_batch(std::string_view message) {
    Batch batch;
    BatchColumns columns;
    for_each_field<SamplesField>(message, [&](SamplesField field, Value value) {
        if (field == SamplesField::table) {
            batch.table = narrowed<uint32_t>(value.number);
        } else if (field == SamplesField::batch) {
            batch.number = value.number;
        } else if (field == SamplesField::first_node) {
            batch.first_node = narrowed<uint32_t>(value.number, kMaxTableNodes);
        } else if (field == SamplesField::outside_live_file) {
            batch.outside_live_file = value.number != 0;
        } else if (field == SamplesField::thread) {
            if (batch.threads.size() > UINT8_MAX) throw Damage("a table has more than 256 threads");
            batch.threads.push_back(decode_thread(value.bytes));
        } else {
            columns.set(field, value.bytes);
        }
    });
    if (batch.first_node < format::kFirstNode) throw Damage("a node takes the place of a root");
    columns.take_nodes(batch);
    columns.take_entries(batch);
    return batch;
}

}  // namespace strobo::records
