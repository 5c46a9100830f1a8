#include "runtime/safe/format/histogram.h"

namespace strobo::format {

void Histogram::encode_thread(Message& message, const uint64_t* row) const noexcept {
    using enum ThreadField;
    const auto* name_bytes = reinterpret_cast<const char*>(row + thread_name);
    const uint64_t* events = row + thread_first_event;
    message.number(serial, row[thread_serial]);
    message.number(tid, row[thread_tid]);
    message.text(name, {name_bytes, strnlen(name_bytes, 2 * sizeof *row)});
    if (row[thread_openmp_number] != 0) message.number(openmp_number, row[thread_openmp_number] - 1);
    message.number(start, row[thread_start]);
    message.number(last_seen, row[thread_last_seen]);
    message.number(cpu, row[thread_cpu]);
    message.number(overhead, row[thread_overhead]);
    message.number(calibrated_overhead, row[thread_calibrated_overhead]);
    if (row[thread_doubtful_cpu] != 0) message.number(doubtful_cpu, row[thread_doubtful_cpu]);
    if (row[thread_sleeps] != 0) message.number(sleeps, row[thread_sleeps]);
    if (row[thread_scatter] != 0) message.number(scatter, row[thread_scatter]);
    if (row[thread_queued] != 0) message.number(queued, row[thread_queued] - 1);
    if (row[thread_process_cpu] != 0) message.number(process_cpu, row[thread_process_cpu]);
    if (row[thread_children_cpu] != 0) message.number(children_cpu, row[thread_children_cpu] - 1);
    const auto range = [&](size_t i) { return row[thread_allowed_cpus + i / 2] >> 32 * (i % 2) & UINT32_MAX; };
    size_t ranges = 0;
    while (ranges < 4 && range(ranges) != 0) ++ranges;
    if (ranges > 0) message.column(allowed_cpus, ranges, range);
    message.number(flags, row[thread_flags]);
    const size_t count = table_->event_count;
    message.column(event_total, count, [&](size_t i) { return zigzag(static_cast<int64_t>(events[2 * i])); });
    message.column(event_status, count, [&](size_t i) { return events[2 * i + 1] & 0xff; });
    message.column(event_share, count, [&](size_t i) { return events[2 * i + 1] >> 8; });
}

void Histogram::encode(Message& message) const noexcept {
    using Field = SamplesField;
    message.number(Field::table, number_);
    message.number(Field::batch, batch_);
    message.number(Field::first_node, flushed_nodes_);
    const LiveNode* nodes = table_->nodes + flushed_nodes_;
    const size_t node_count = commit_.nodes - flushed_nodes_;
    message.column(Field::node_parent, node_count, [&](size_t i) { return flushed_nodes_ + i - nodes[i].parent; });
    message.column(Field::node_module, node_count, [&](size_t i) { return nodes[i].frame.module(); });
    message.column(Field::node_offset, node_count, [&](size_t i) { return nodes[i].frame.offset(); });

    const size_t events = table_->event_count;
    for (size_t i = 0; i < commit_.threads; ++i) {
        message.nested(Field::thread, [&] { encode_thread(message, table_->threads + i * thread_words(events)); });
    }
    message.number(Field::event_count, events);

    const auto word = [&](size_t i, size_t which) { return table_->entries[i * entry_words(events) + which]; };
    const auto key = [&](size_t i) { return std::bit_cast<EntryKey>(word(i, entry_key)); };
    const auto column = [&](Field field, auto value_at) { message.column(field, commit_.entries, value_at); };
    column(Field::entry_thread, [&](size_t i) -> uint64_t { return key(i).thread; });
    column(Field::entry_slice, [&](size_t i) { return zigzag(key(i).slice - (i == 0 ? 0 : key(i - 1).slice)); });
    column(Field::entry_measure, [&](size_t i) { return static_cast<uint64_t>(key(i).measure); });
    column(Field::entry_openmp, [&](size_t i) -> uint64_t { return key(i).openmp; });
    column(Field::entry_region, [&](size_t i) { return key(i).region; });
    column(Field::entry_callers, [&](size_t i) { return key(i).callers; });
    column(Field::entry_module, [&](size_t i) { return Frame{word(i, entry_frame)}.module(); });
    column(Field::entry_offset, [&](size_t i) { return Frame{word(i, entry_frame)}.offset(); });
    column(Field::entry_samples, [&](size_t i) { return word(i, entry_samples); });
    column(Field::entry_value, [&](size_t i) {
        const auto value = static_cast<int64_t>(word(i, entry_value));
        return zigzag(key(i).measure < Measure::overflow ? (value + kTimeUnit / 2) / kTimeUnit : value);
    });
    for (size_t event = 0; event < events; ++event) {
        column(Field::entry_deltas,
               [&](size_t i) { return zigzag(static_cast<int64_t>(word(i, entry_first_delta + event))); });
    }
}

}  // namespace strobo::format
