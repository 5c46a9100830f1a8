#include "collector/store/thread_table.h"

#include <linux/fs.h>
#include <sys/mman.h>

#include "collector/store/jit_map.h"
#include "collector/system/log.h"
#include "collector/system/memory.h"

namespace strobo::collector {
namespace {

/// Bounds what a crash of the whole node can lose.
constexpr Nanoseconds kMaxAgeInLiveFile = 60 * kSecond;

}  // namespace

void ThreadTable::open(format::LiveTable& memory, uint32_t number, size_t event_count) noexcept {
    memory_ = &memory;
    number_ = number;
    histogram_.open(memory, number, event_count);
}

void ThreadTable::move_to_live_file() noexcept {
    place_ = Place::memory;
    flush_due_ = 0;
    if (!profile_file_exists()) static_cast<void>(BlobWriter());
    if (live_file_path() == nullptr) return;
    const File file(live_file_path(), O_RDWR | O_CREAT);
    const int in_place = FS_NOCOW_FL;
    if (file.status().st_size == 0) raw_call(SYS_ioctl, file.descriptor(), FS_IOC_SETFLAGS, &in_place);
    // Writing the table out also reserves its blocks. A store to a page that had none would raise SIGBUS.
    const uint64_t offset = number_ * sizeof *memory_;
    const int error = file.write_at(offset, {reinterpret_cast<const char*>(memory_), sizeof *memory_});
    if (error != 0) return debug("table ", number_, " stays in memory: ", error_text(error));
    // Mapped elsewhere first, since a failed MAP_FIXED can leave a hole.
    const long mapped =
        raw_call(SYS_mmap, nullptr, sizeof *memory_, PROT_READ | PROT_WRITE, MAP_SHARED, file.descriptor(), offset);
    if (call_failed(mapped)) return;
    if (call_failed(
            raw_call(SYS_mremap, mapped, sizeof *memory_, sizeof *memory_, MREMAP_MAYMOVE | MREMAP_FIXED, memory_))) {
        return unmap_pages(pointer_to<void>(mapped), sizeof *memory_);
    }
    place_ = Place::live_file;
}

int ThreadTable::flush(BlobWriter& writer) noexcept {
    if (histogram_.is_empty()) return 0;
    debug("flushing table ", number_, ": ", histogram_.extent().entries, " entries");
    error_ = writer.write(format::BlobKind::samples, [&](format::Message& message) { histogram_.encode(message); });
    if (error_ != 0) return error_;
    histogram_.next_batch();
    flush_due_ = 0;
    return 0;
}

bool ThreadTable::try_flush(Nanoseconds now) noexcept {
    if (now < retry_due_) return false;
    run_errand([&] {
        BlobWriter writer;
        if (flush(writer) == 0) store_jit_map(writer);
    });
    if (error_ != 0) retry_due_ = now + kSecond;
    return error_ == 0;
}

void ThreadTable::describe_thread(uint64_t* row, Nanoseconds now) noexcept {
    if (has_thread_) {
        histogram_.update_thread(row);
    } else {
        has_thread_ = histogram_.begin_thread(row) || (try_flush(now) && histogram_.begin_thread(row));
    }
    if ((row[format::thread_flags] & format::thread_ended) != 0) has_thread_ = false;
}

bool ThreadTable::add(format::Stack stack, format::EntryKey key, const format::Cost& cost, Nanoseconds now) noexcept {
    using Added = format::Histogram::Added;
    if (place_ == Place::undecided && key.measure < format::Measure::overflow) run_errand([&] { move_to_live_file(); });
    if (flush_due_ != 0 && now >= flush_due_) try_flush(now);
    Added added = has_thread_ ? histogram_.add(stack, key, cost) : Added::table_full;
    if (added == Added::table_full && has_thread_ && try_flush(now)) added = histogram_.add(stack, key, cost);
    if (added == Added::table_full && key.measure == format::Measure::cpu) {
        histogram_.count_lost(cost.samples, cost.value, error_);
    }
    if (flush_due_ == 0) flush_due_ = now + (place_ == Place::memory ? kMaxAgeInMemory : kMaxAgeInLiveFile);
    return added != Added::to_entry;
}

ThreadTable::Loss ThreadTable::loss() const noexcept {
    Loss loss{memory_->lost[1], memory_->lost[2], error_ != 0 ? error_ : static_cast<int>(memory_->lost[3])};
    if (place_ == Place::live_file) return loss;
    for (size_t i = 0; i < histogram_.extent().entries; ++i) {
        const uint64_t* entry = memory_->entries + i * format::entry_words(memory_->event_count);
        if (std::bit_cast<format::EntryKey>(entry[format::entry_key]).measure != format::Measure::cpu) continue;
        loss.samples += entry[format::entry_samples];
        loss.nanoseconds += entry[format::entry_value];
    }
    return loss;
}

}  // namespace strobo::collector
