#include <array>
#include <memory>

#include "offline/records/decode.h"
#include "offline/records/fields.h"
#include "runtime/safe/format/live_table.h"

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
            case doubtful_cpu:  thread.doubtful_cpu = value.amount(); break;
            case sleeps:        thread.sleeps = value.amount(); break;
            case scatter:       thread.scatter = value.amount(); break;
            case queued:        thread.queued = value.amount(); break;
            case process_cpu:   thread.process_cpu = value.amount(); break;
            case children_cpu:  thread.children_cpu = value.amount(); break;
            case allowed_cpus:
                for (Column column(value.bytes); !column.empty() && thread.allowed_cpus.size() < 4;)
                    thread.allowed_cpus.push_back(std::bit_cast<format::CpuRange>(narrowed<uint32_t>(column.take())));
                break;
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
        const size_t count = column(SamplesField::entry_thread).count();
        if (count > kMostEntries) throw Damage("a table has more than 65,536 entries");
        batch.entries.reserve(2 * count);
        // So few rows stay in the first cache while one column after another is filled in.
        constexpr size_t kBlock = 128;
        for (size_t done = 0; done < count; done += kBlock) {
            batch.entries.resize(std::min(done + kBlock, count));
            take_rows(std::span(batch.entries).subspan(done), batch.threads.size());
        }

        for (size_t event = 0; event < deltas_.size(); ++event) add_deltas(event, count, batch.entries);
    }

private:
    Column& column(SamplesField field) { return columns_[static_cast<size_t>(field)]; }
    uint64_t take(SamplesField field) { return column(field).take(); }

    format::Frame take_frame(SamplesField module, SamplesField offset) {
        return format::Frame::of(narrowed<uint16_t>(take(module)), take(offset));
    }

    /// Adds an entry for each of the first `count` that has a delta of this event.
    void add_deltas(size_t event, size_t count, std::vector<Entry>& entries) {
        struct Delta {
            size_t row;
            uint64_t value;
        };
        // Each is written, and only then kept or not, since which of them are 0 can't be predicted.
        const auto deltas = std::make_unique_for_overwrite<Delta[]>(count + 1);
        Delta* end = deltas.get();
        deltas_[event].take_for_each(std::span(entries).first(count),
                                     [&, row = size_t{0}](const Entry&, uint64_t value) mutable {
                                         *end = {row++, value};
                                         end += value != 0 ? 1 : 0;
                                     });
        for (const Delta& delta : std::span(deltas.get(), end)) {
            Entry& entry = entries.emplace_back(entries[delta.row]);
            entry.measure = static_cast<uint8_t>(Entry::kDelta + event);
            entry.value = signed_amount(delta.value);
        }
    }

    void take_rows(std::span<Entry> rows, size_t threads) {
        using enum SamplesField;
        const auto fill = [&](SamplesField field, auto set) { column(field).take_for_each(rows, set); };
        fill(entry_thread, [&](Entry& row, uint64_t value) {
            if (value >= threads) throw Damage("an entry has no thread");
            row.thread = static_cast<uint8_t>(value);
        });
        fill(entry_slice, [slice = uint64_t{last_slice_}](Entry& row, uint64_t value) mutable {
            row.slice = narrowed<uint16_t>(slice += static_cast<uint64_t>(unzigzag(value)), format::Slices::kLast);
        });
        last_slice_ = rows.back().slice;
        fill(entry_measure, [](Entry& row, uint64_t value) {
            if (!Entry::is_stored_measure(value)) throw Damage("an entry measures nothing that is known");
            row.measure = static_cast<uint8_t>(value);
        });
        fill(entry_openmp, [](Entry& row, uint64_t value) {
            row.openmp = static_cast<format::OpenMpState>(narrowed<uint8_t>(value, 3));
        });
        fill(entry_region, [](Entry& row, uint64_t value) { row.region = narrowed<uint16_t>(value); });
        fill(entry_callers, [](Entry& row, uint64_t value) { row.callers = narrowed<uint32_t>(value); });
        fill(entry_module,
             [](Entry& row, uint64_t value) { row.frame = format::Frame::of(narrowed<uint16_t>(value), 0); });
        fill(entry_offset,
             [](Entry& row, uint64_t value) { row.frame = format::Frame::of(row.frame.module(), value); });
        fill(entry_samples, [](Entry& row, uint64_t value) { row.samples = narrowed<uint32_t>(value); });
        fill(entry_value, [](Entry& row, uint64_t value) {
            const bool is_time = row.measure < static_cast<uint8_t>(format::Measure::overflow);
            // A table, since a branch here would often be mispredicted.
            static constexpr double kUnits[] = {1, format::kTimeUnit};
            row.value = signed_amount(value) * kUnits[is_time ? 1 : 0];
        });
    }

    std::array<Column, static_cast<size_t>(SamplesField::entry_deltas)> columns_;
    std::vector<Column> deltas_;
    uint16_t last_slice_ = 0;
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
            if (batch.threads.size() == format::LiveTable::kThreads) throw Damage("a table has more than 64 threads");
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
