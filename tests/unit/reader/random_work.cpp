#include "tests/unit/reader/random_work.h"

namespace strobo::test {
namespace {

uint64_t mixed(uint64_t hash, uint64_t word) { return std::rotl((hash ^ word) * 0x9e3779b97f4a7c15 + 1, 23); }

void enter(Ledger& ledger, uint64_t stack, uint64_t serial, const records::Entry& entry) {
    uint64_t key = stack;
    for (const uint64_t word : {serial, uint64_t{entry.slice}, uint64_t{entry.region}, uint64_t{entry.measure},
                                static_cast<uint64_t>(entry.openmp)}) {
        key = mixed(key, word);
    }
    // A delta's entry repeats the samples of its time entry.
    ledger[key].first += entry.measure < records::Entry::kDelta ? entry.samples : 0;
    ledger[key].second += static_cast<int64_t>(entry.value);
}

}  // namespace

RandomWork::RandomWork(unsigned seed)
    : random_(seed), header_{.host = "node", .pid = 7}, variety_(2U << below(8)), depth_(2U << below(6)) {
    header_.events.resize(seed % 5 == 0 ? format::kMaxEvents : below(3), "event");
}

MadeUpProcess::Sample RandomWork::make_sample() {
    MadeUpProcess::Sample sample{.value = below(5000) * format::kTimeUnit, .whole = below(20) != 0};
    const uint32_t depth = below(500) == 0 ? format::Stack::kMaxFrames : 1 + below(depth_);
    while (sample.frames.size() < depth) {
        sample.frames.push_back(format::Frame::of(below(2) * 0xfffe + 1, uint64_t{below(variety_)} << 39));
    }
    sample.key.slice = steps_++ / 300 % format::Slices::kLast;
    if (below(4) == 0) {
        sample.key.region = below(2) * UINT16_MAX;
        sample.key.openmp = below(4) & 3;
        sample.key.measure = static_cast<format::Measure>(below(3));
    }
    while (sample.key.measure == format::Measure::cpu && sample.deltas.size() < header_.events.size()) {
        sample.deltas.push_back(int64_t{below(3)} << below(33));
    }
    return sample;
}

void RandomWork::step(MadeUpProcess* process) {
    const uint32_t table = below(kTables);
    const bool new_thread = below(100) == 0 || !serials_[table];
    if (new_thread) serials_[table] = next_serial_++;
    const bool describe = below(50) == 0 || new_thread;
    const bool flush = below(400) == 0;
    const MadeUpProcess::Sample sample = make_sample();
    if (process != nullptr) {
        if (describe)
            process->set_thread(table, {.serial = *serials_[table], .last_seen = static_cast<double>(steps_)});
        if (flush) process->flush(table);
        process->add(table, sample);
        return;
    }
    uint64_t stack = sample.whole ? format::kWholeRoot : format::kCutRoot;
    for (size_t i = sample.frames.size(); i > 0; --i) stack = mixed(stack, sample.frames[i - 1].bits);
    records::Entry entry{.value = static_cast<double>(sample.value),
                         .samples = 1,
                         .slice = sample.key.slice,
                         .region = sample.key.region,
                         .measure = static_cast<uint8_t>(sample.key.measure),
                         .openmp = static_cast<format::OpenMpState>(sample.key.openmp)};
    enter(ledger_, stack, *serials_[table], entry);
    for (size_t i = 0; i < sample.deltas.size(); ++i) {
        entry.measure = records::Entry::kDelta + i;
        entry.value = static_cast<double>(sample.deltas[i]);
        if (entry.value != 0) enter(ledger_, stack, *serials_[table], entry);
    }
}

Ledger RandomWork::ledger(unsigned seed, uint64_t count) {
    RandomWork work(seed);
    while (work.steps_ < count) work.step(nullptr);
    return std::move(work.ledger_);
}

Ledger ledger_of(const records::Recording& recording) {
    std::vector<uint64_t> stacks{format::kWholeRoot, format::kCutRoot};
    for (size_t i = format::kFirstNode; i < recording.nodes.size(); ++i) {
        stacks.push_back(mixed(stacks[recording.nodes[i].parent], recording.nodes[i].frame.bits));
    }
    Ledger ledger;
    for (const auto& [serial, thread] : recording.threads) {
        for (const auto& entry : thread.entries)
            enter(ledger, mixed(stacks[entry.callers], entry.frame.bits), serial, entry);
    }
    return ledger;
}

uint64_t samples_in(const records::Recording& recording) {
    uint64_t samples = 0;
    for (const auto& [serial, thread] : recording.threads) {
        for (const auto& entry : thread.entries) samples += entry.measure < records::Entry::kDelta ? entry.samples : 0;
    }
    return samples;
}

}  // namespace strobo::test
