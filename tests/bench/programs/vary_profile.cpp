// Usage: vary_profile FROM TO RANKS LENGTH THREADS MODULES
// Makes a large profile from a real one, with LENGTH times its length, THREADS times its threads and MODULES times its
// modules. Each rank draws its own samples from a real rank's, and has its own speed.

#include <fmt/core.h>

#include <random>

#include "offline/read/find/run_files.h"
#include "offline/read/weigh/audit.h"
#include "offline/records/recording.h"
#include "tests/support/made_up_process.h"

using namespace strobo;
namespace fs = std::filesystem;

namespace {

struct Factors {
    uint32_t ranks, length, threads, modules;
};

class Rank {
public:
    Rank(const records::Recording& real, const fs::path& to, uint32_t rank, Factors factors)
        : real_(real),
          factors_(factors),
          random_(rank),
          process_(to / fmt::format("run-1/{:02x}/node{}.blobs", rank / 64 % 256, rank / 64), header_of(rank)),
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
    records::Header header_of(uint32_t rank) {
        records::Header header = *real_.header;
        header.host = fmt::format("node{}", rank / 64);
        header.pid = static_cast<int>(1000 + rank % 64);
        header.rank = rank;
        header.job_size = factors_.ranks;
        header.start_time += static_cast<int64_t>(random_() % (100 * test::kMillisecond));
        return header;
    }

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

    void write_thread(const records::RecordedThread& real, uint32_t serial) {
        records::Thread thread = real.latest;
        thread.serial = serial;
        thread.tid += static_cast<int>(serial);
        thread.last_seen *= factors_.length;
        thread.cpu *= factors_.length;
        for (records::EventTotal& event : thread.events) event.total *= factors_.length;
        process_.set_thread(0, thread);

        const auto& entries = real.entries;
        const auto is_delta = [&](size_t i) {
            return i < entries.size() && entries[i].measure >= records::Entry::kDelta;
        };
        std::normal_distribution<double> weight(std::uniform_real_distribution(0.9, 1.0)(random_), 0.01);
        for (uint32_t round = 0; round < factors_.length; ++round) {
            for (size_t i = 0; i < entries.size(); ++i) {
                if (is_delta(i)) continue;
                constexpr size_t kNearby = 50;
                size_t drawn = (i + random_() % kNearby) % entries.size();
                while (is_delta(drawn)) --drawn;
                test::MadeUpProcess::Sample sample = sample_of(entries[drawn]);
                sample.key.slice = format::Slices::at(format::Slices::start_of(entries[i].slice) +
                                                      round * static_cast<uint64_t>(real_.end->time));
                if (sample.key.measure == format::Measure::cpu)
                    sample.value = static_cast<int64_t>(entries[drawn].value * weight(random_));
                for (sample.deltas.resize(thread.events.size()); is_delta(++drawn);) {
                    sample.deltas[entries[drawn].measure - records::Entry::kDelta] =
                        static_cast<int64_t>(entries[drawn].value);
                }
                process_.add(0, sample);
            }
        }
    }

    const records::Recording& real_;
    Factors factors_;
    std::mt19937_64 random_;
    test::MadeUpProcess process_;
    uint32_t module_ids_;
};

}  // namespace

int main(int argc, char** argv) try {
    if (argc != 7) throw std::runtime_error("usage: vary_profile FROM TO RANKS LENGTH THREADS MODULES");
    const auto factor = [&](int i) { return static_cast<uint32_t>(std::stoul(argv[i])); };
    const Factors factors{factor(3), factor(4), factor(5), factor(6)};
    const read::RunFiles files = read::find_run(argv[1]);
    std::vector<records::Recording> real;
    for (const fs::path& host : files.processes)
        std::ranges::move(records::read_recordings(host).processes, std::back_inserter(real));
    for (records::Recording& recording : real) read::settle_audits(recording);
    fs::create_directories(argv[2]);
    if (fs::exists(files.binaries)) fs::copy(files.binaries, fs::path(argv[2]) / format::kBinariesFolder);
    for (uint32_t rank = 0; rank < factors.ranks; ++rank)
        Rank(real[rank % real.size()], argv[2], rank, factors).write();
} catch (const std::exception& error) {
    std::fprintf(stderr, "vary_profile: %s\n", error.what());
    return 1;
}
