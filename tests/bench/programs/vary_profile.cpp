// Usage: vary_profile FROM TO RANKS LENGTH THREADS MODULES
// Makes a large profile from a real one, with LENGTH times its length, THREADS times its threads and MODULES times its
// modules. Each rank draws its own samples from a real rank's, and has its own speed. If the real samples were audited,
// so are these, by an audit that finds nothing wrong. Drawing is slow, so the later hosts of a large job repeat earlier
// ones' samples.

#include <fmt/core.h>

#include <algorithm>
#include <random>

#include "offline/read/find/run_files.h"
#include "offline/read/weigh/audit.h"
#include "offline/records/blob_reader.h"
#include "offline/records/recording.h"
#include "tests/support/made_up_process.h"

using namespace strobo;
namespace fs = std::filesystem;

namespace {

struct Factors {
    uint32_t ranks, length, threads, modules;
    bool audited = false;
};

constexpr uint32_t kRanksOnHost = 64;

fs::path file_of_host(const fs::path& to, uint32_t host) {
    return to / fmt::format("run-1/{:02x}/node{}.blobs", host % 256, host);
}

records::Header header_of(const records::Recording& real, uint32_t rank, uint32_t ranks) {
    records::Header header = *real.header;
    header.host = fmt::format("node{}", rank / kRanksOnHost);
    header.pid = static_cast<int>(1000 + rank % kRanksOnHost);
    header.rank = rank;
    header.job_size = ranks;
    header.start_time += static_cast<int64_t>(std::mt19937_64(rank)() % (100 * test::kMillisecond));
    return header;
}

/// Appends all but the headers of the first `ranks` processes, which have the same pids on every host.
void copy_samples(const fs::path& from, const fs::path& to, uint32_t ranks) {
    std::string bytes(fs::file_size(from), '\0');
    std::ifstream(from, std::ios::binary).read(bytes.data(), std::ssize(bytes));
    std::istringstream source(bytes);
    std::ofstream target(to, std::ios::binary | std::ios::app);
    records::BlobReader reader(source);
    while (const auto blob = reader.next()) {
        if (blob->kind != format::BlobKind::process && blob->process < 1000 + ranks)
            target << std::string_view(bytes).substr(blob->start,
                                                     blob->content_start + blob->content.size() - blob->start);
    }
    if (!target.flush()) throw std::runtime_error("can't write " + to.string());
}

/// A reader makes an entry of each delta. This gives each back to a sample with its stack and time.
void split_rows_from_deltas(const std::vector<records::Entry>& all, size_t events, std::vector<records::Entry>& rows,
                            std::vector<std::vector<int64_t>>& deltas) {
    std::map<std::tuple<uint32_t, uint64_t, uint16_t>, size_t> samples;
    for (const records::Entry& entry : all) {
        const std::tuple place(entry.callers, entry.frame.bits, entry.slice);
        if (entry.measure < records::Entry::kDelta) {
            if (entry.measure == static_cast<uint8_t>(format::Measure::cpu)) samples[place] = rows.size();
            rows.push_back(entry);
            deltas.emplace_back(events);
        } else if (const auto row = samples.find(place); row != samples.end()) {
            deltas[row->second].at(entry.measure - records::Entry::kDelta) += static_cast<int64_t>(entry.value);
        }
    }
}

class Rank {
public:
    Rank(const records::Recording& real, const fs::path& to, uint32_t rank, Factors factors)
        : real_(real),
          factors_(factors),
          random_(rank),
          process_(file_of_host(to, rank / kRanksOnHost), header_of(real, rank, factors.ranks)),
          module_ids_(real.modules.rbegin()->first) {
        std::vector<records::Module> modules;
        for (uint32_t copy = 0; copy < factors.modules; ++copy) {
            modules.clear();
            for (auto [id, module] : real.modules) {
                module.id += copy * module_ids_;
                // Another path to the same file is another module.
                if (module.path.starts_with('/')) module.path.insert(1, std::string(copy, '/'));
                modules.push_back(module);
            }
            process_.add_modules(modules);
        }
    }

    void write() {
        uint32_t serial = 0;
        for (uint32_t copy = 0; copy < factors_.threads; ++copy) {
            for (const auto& [number, thread] : real_.threads) write_thread(thread, serial++);
        }
        process_.end(
            {.time = real_.end->time * factors_.length, .cpu = real_.end->cpu * factors_.length * factors_.threads});
    }

private:
    test::MadeUpProcess::Sample sample_of(const records::Entry& entry) {
        test::MadeUpProcess::Sample sample{{entry.frame}, static_cast<int64_t>(entry.value)};
        uint32_t node = entry.callers;
        for (; node >= format::kFirstNode; node = real_.nodes[node].parent)
            sample.frames.push_back(real_.nodes[node].frame);
        const uint32_t shift = random_() % factors_.modules * module_ids_;
        for (format::Frame& frame : sample.frames) {
            if (frame.module() != 0) frame = format::Frame::of(frame.module() + shift, frame.offset());
        }
        sample.whole = node == format::kWholeRoot;
        sample.count = entry.samples;
        sample.key.measure = static_cast<format::Measure>(entry.measure);
        return sample;
    }

    void add_sample(test::MadeUpProcess::Sample sample) {
        constexpr uint64_t kAuditedOneIn = 64;
        const bool is_audited = factors_.audited && sample.key.measure == format::Measure::cpu && sample.count > 0;
        if (is_audited) sample.key.measure = format::Measure::audited;
        process_.add(0, sample);
        if (!is_audited) return;
        sample.count = std::binomial_distribution<uint64_t>(sample.count, 1.0 / kAuditedOneIn)(random_);
        sample.value = static_cast<int64_t>(sample.count * kAuditedOneIn * tick_period_);
        sample.key.measure = format::Measure::audit;
        sample.deltas.clear();
        if (sample.count > 0) process_.add(0, sample);
    }

    /// As the made-up rank will have it: the mean of the real samples' weights, at its own speed.
    static double tick_period_of(const std::vector<records::Entry>& entries, double speed) {
        double time = 0;
        double samples = 0;
        for (const records::Entry& entry : entries) {
            if (entry.measure == static_cast<uint8_t>(format::Measure::cpu))
                time += entry.value, samples += entry.samples;
        }
        return samples > 0 ? speed * time / samples : 0;
    }

    void write_thread(const records::RecordedThread& real, uint32_t serial) {
        records::Thread thread = real.latest;
        thread.serial = serial;
        thread.tid += static_cast<int>(serial);
        thread.last_seen *= factors_.length;
        thread.cpu *= factors_.length;
        for (records::EventTotal& event : thread.events) event.total *= factors_.length;
        process_.set_thread(0, thread);

        std::vector<records::Entry> entries;
        std::vector<std::vector<int64_t>> deltas;
        split_rows_from_deltas(real.entries, thread.events.size(), entries, deltas);
        std::normal_distribution<double> weight(std::uniform_real_distribution(0.9, 1.0)(random_), 0.01);
        tick_period_ = static_cast<uint64_t>(tick_period_of(entries, weight.mean()));
        for (uint32_t round = 0; round < factors_.length; ++round) {
            for (size_t i = 0; i < entries.size(); ++i) {
                constexpr size_t kNearby = 50;
                const size_t drawn = (i + random_() % kNearby) % entries.size();
                test::MadeUpProcess::Sample sample = sample_of(entries[drawn]);
                sample.key.slice = format::Slices::at(format::Slices::start_of(entries[i].slice) +
                                                      round * static_cast<uint64_t>(real_.end->time));
                if (sample.key.measure == format::Measure::cpu)
                    sample.value = static_cast<int64_t>(entries[drawn].value * weight(random_));
                sample.deltas = deltas[drawn];
                add_sample(std::move(sample));
            }
        }
    }

    const records::Recording& real_;
    Factors factors_;
    std::mt19937_64 random_;
    test::MadeUpProcess process_;
    uint32_t module_ids_;
    uint64_t tick_period_ = 0;
};

}  // namespace

int main(int argc, char** argv) try {
    if (argc != 7) throw std::runtime_error("usage: vary_profile FROM TO RANKS LENGTH THREADS MODULES");
    const auto factor = [&](int i) { return static_cast<uint32_t>(std::stoul(argv[i])); };
    Factors factors{factor(3), factor(4), factor(5), factor(6)};
    const read::RunFiles files = read::find_run(argv[1]);
    std::vector<records::Recording> real;
    for (const fs::path& host : files.processes)
        std::ranges::move(records::read_recordings(host).processes, std::back_inserter(real));
    for (records::Recording& recording : real) {
        for (const auto& [serial, thread] : recording.threads) {
            factors.audited |= std::ranges::count(thread.entries, static_cast<uint8_t>(format::Measure::audit),
                                                  &records::Entry::measure) > 0;
        }
        read::settle_audits(recording);
    }
    fs::create_directories(argv[2]);
    if (fs::exists(files.binaries)) fs::copy(files.binaries, fs::path(argv[2]) / format::kBinariesFolder);
    const uint32_t drawn_hosts = std::max(160 / std::max(factors.length, 1U), 1U);
    for (uint32_t first = 0; first < factors.ranks; first += kRanksOnHost) {
        const uint32_t host = first / kRanksOnHost;
        const uint32_t ranks = std::min(kRanksOnHost, factors.ranks - first);
        for (uint32_t rank = first; rank < first + ranks; ++rank) {
            const records::Recording& model = real[rank % real.size()];
            if (host < drawn_hosts) {
                Rank(model, argv[2], rank, factors).write();
            } else {
                const test::MadeUpProcess header_only(file_of_host(argv[2], host),
                                                      header_of(model, rank, factors.ranks));
            }
        }
        if (host >= drawn_hosts)
            copy_samples(file_of_host(argv[2], host % drawn_hosts), file_of_host(argv[2], host), ranks);
    }
} catch (const std::exception& error) {
    std::fprintf(stderr, "vary_profile: %s\n", error.what());
    return 1;
}
