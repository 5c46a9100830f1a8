#pragma once
// Writes a process's files as the collector does, through the same Histogram and blobs, with figures of the caller's
// choosing. Whatever includes this links strobo_format.

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <map>
#include <memory>
#include <utility>

#include "offline/records/records.h"
#include "runtime/safe/format/blob.h"
#include "runtime/safe/format/histogram.h"

namespace strobo::test {

constexpr int64_t kMillisecond = 1'000'000;

/// A whole blob, with the message that `fill` writes.
template <typename Fill>
std::string blob_of(format::BlobKind kind, Fill fill, uint64_t process = 0) {
    static const auto compressor = std::make_unique<format::Compressor>();
    static std::string buffer(format::kMaxMessageBytes, '\0');
    static std::string room(format::kMaxWrittenBlobBytes, '\0');
    format::Message message(buffer);
    fill(message);
    return room.substr(0, format::make_blob(kind, process, message.bytes(), *compressor, room));
}

/// Until `end` is called, the files are those of a process that is running or was killed. Processes with
/// different pids can share them.
class MadeUpProcess {
public:
    struct Sample {
        std::vector<format::Frame> frames;  ///< Innermost first.
        int64_t value = kMillisecond;
        format::EntryKey key{};
        std::vector<int64_t> deltas;
        bool whole = true;
        uint64_t count = 1;
    };

    MadeUpProcess(const std::filesystem::path& blobs, const records::Header& header)
        : live_path_(std::filesystem::path(blobs).replace_extension(format::kLiveSuffix)),
          event_count_(header.events.size()),
          key_(header.pid) {
        std::filesystem::create_directories(blobs.parent_path());
        file_.open(blobs, std::ios::binary | std::ios::app);
        write(format::BlobKind::process, [&](format::Message& message) { describe(header, message); });
    }

    template <typename Fill>
    void write(format::BlobKind kind, Fill fill) {
        file_ << blob_of(kind, fill, key_) << std::flush;
    }

    void add_modules(const std::vector<records::Module>& modules) {
        write(format::BlobKind::modules, [&](format::Message& message) {
            using enum format::ModuleField;
            for (const records::Module& module : modules) {
                message.nested(format::ModulesField::module, [&] {
                    message.number(id, module.id);
                    message.text(path, module.path);
                    message.text(build_id, module.build_id);
                    message.number(file_size, module.size);
                    message.number(file_mtime, module.mtime);
                    message.number(collector, module.collector ? 1 : 0);
                });
            }
        });
    }

    /// Starts a thread in that table, or updates the one that is there.
    void set_thread(uint32_t number, const records::Thread& thread) {
        using enum format::ThreadWord;
        uint64_t row[format::thread_words(format::kMaxEvents)] = {0, thread.serial, static_cast<uint64_t>(thread.tid)};
        thread.name.copy(reinterpret_cast<char*>(row + thread_name), 2 * sizeof *row);
        row[thread_openmp_number] = thread.openmp_number ? *thread.openmp_number + 1 : 0;
        row[thread_start] = static_cast<uint64_t>(thread.start);
        row[thread_last_seen] = static_cast<uint64_t>(thread.last_seen);
        row[thread_cpu] = static_cast<uint64_t>(thread.cpu);
        row[thread_flags] = thread.flags;
        uint64_t* word = row + thread_first_event;
        for (const records::EventTotal& event : thread.events) {
            *word++ = static_cast<uint64_t>(event.total);
            *word++ = static_cast<uint64_t>(event.share * 1e6) << 8 | event.status;
        }
        table_at(number).thread.assign(row, row + std::size(row));
        table_at(number).row.reset();
        place_thread(number);
    }

    void add(uint32_t number, const Sample& sample) {
        for (format::EntryKey key = sample.key;; flush(number)) {
            key.thread = place_thread(number) % format::LiveTable::kThreads;
            const auto added = table_at(number).histogram.add({sample.frames, sample.whole}, key,
                                                              {sample.count, sample.value, sample.deltas});
            if (added != format::Histogram::Added::table_full) return;
        }
    }

    void flush(uint32_t number) {
        format::Histogram& histogram = table_at(number).histogram;
        const std::string blob = blob_of(
            format::BlobKind::samples, [&](auto& message) { histogram.encode(message); }, key_);
        // In two writes, so that a kill can fall between them.
        file_ << blob.substr(0, blob.size() / 2) << std::flush << blob.substr(blob.size() / 2) << std::flush;
        histogram.next_batch();
        table_at(number).row.reset();
    }

    void end(const records::End& end) {
        for (const auto& [number, table] : tables_) flush(number);
        write(format::BlobKind::end, [&](format::Message& message) {
            message.number(format::EndField::ending, static_cast<uint64_t>(end.ending));
            message.number(format::EndField::time, static_cast<uint64_t>(end.time));
            message.number(format::EndField::cpu, static_cast<uint64_t>(end.cpu));
        });
        for (const auto& [number, table] : tables_) table.memory->magic = format::LiveTable::kFreeMagic;
        std::error_code absent;
        if (std::filesystem::file_size(live_path_, absent) == tables_.size() * sizeof(format::LiveTable))
            std::filesystem::remove(live_path_);
    }

private:
    struct Unmap {
        void operator()(format::LiveTable* table) const { munmap(table, sizeof *table); }
    };
    struct Table {
        std::unique_ptr<format::LiveTable, Unmap> memory;
        format::Histogram histogram;
        std::vector<uint64_t> thread;  ///< The row of the thread that samples go to.
        std::optional<uint8_t> row;
    };

    uint8_t place_thread(uint32_t number) {
        Table& table = table_at(number);
        while (!table.row && !(table.row = table.histogram.set_thread(table.thread.data()))) flush(number);
        return *table.row;
    }

    static void describe(const records::Header& header, format::Message& message) {
        using enum format::ProcessField;
        message.text(host, header.host);
        message.number(pid, header.pid);
        if (header.rank) message.number(rank, *header.rank);
        if (header.job_size) message.number(job_size, *header.job_size);
        if (header.step) message.number(step, *header.step);
        message.text(launcher, header.launcher);
        message.text(rank_list, header.rank_list);
        for (const std::string& word : header.command) message.text(argument, word);
        message.text(cpu_model, header.cpu_model);
        message.number(start_time, header.start_time);
        message.number(rate, header.rate);
        message.text(source, header.source);
        for (const std::string& name : header.events) message.text(event, name);
        message.number(cpu_at_start, static_cast<uint64_t>(header.cpu_at_start));
        message.number(cpu_at_launch, static_cast<uint64_t>(header.cpu_at_launch));
        if (header.flush_age) message.number(flush_age, static_cast<uint64_t>(*header.flush_age));
        if (header.loading_cost) message.number(loading_cost, static_cast<uint64_t>(*header.loading_cost));
        for (const std::string& text : header.notes) message.text(note, text);
    }

    Table& table_at(uint32_t number) {
        Table& table = tables_[number];
        if (table.memory) return table;
        constexpr off_t kSize = sizeof(format::LiveTable);
        const int descriptor = open(live_path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
        const off_t place = lseek(descriptor, 0, SEEK_END);
        const bool has_room = posix_fallocate(descriptor, place, kSize) == 0;
        void* memory = mmap(nullptr, kSize, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, place);
        close(descriptor);
        if (!has_room || memory == MAP_FAILED) throw std::runtime_error("can't map " + live_path_.string());
        table.memory.reset(static_cast<format::LiveTable*>(memory));
        table.histogram.open(*table.memory, key_, number, event_count_);
        return table;
    }

    std::filesystem::path live_path_;
    size_t event_count_;
    uint64_t key_;
    std::ofstream file_;
    std::map<uint32_t, Table> tables_;
};

}  // namespace strobo::test
