#include "collector/store/pending_blobs.h"

#include "collector/system/limits.h"
#include "collector/system/own_memory.h"
#include "collector/system/this_process.h"

namespace strobo::collector {

bool PendingBlobs::has_room() noexcept {
    if (memory_ == nullptr) {
        // Enough for two minutes of every CPU's samples at the default rate.
        constexpr size_t kBytesForEachCpu = size_t{128} * 1024;
        capacity_ = 2 * format::kMaxWrittenBlobBytes + usable_cpus() * kBytesForEachCpu;
        memory_ = static_cast<Memory*>(map_own(sizeof(Memory) + capacity_));
    }
    return memory_ != nullptr && count_ < kMaxBlobs && capacity_ - size_ >= format::kMaxWrittenBlobBytes;
}

bool PendingBlobs::add_message(format::BlobKind kind, const format::Message& message, SampleCount at_stake) noexcept {
    if (message.overflowed()) return false;
    const size_t size = format::make_blob(kind, this_process.key, message.bytes(), memory_->compressor,
                                          {bytes() + size_, capacity_ - size_});
    if (size == 0) return false;
    memory_->marks[count_++] = {size, at_stake};
    size_ += size;
    return true;
}

int PendingBlobs::write(const FileAccess& access, bool are_last) noexcept {
    constexpr size_t kRoomForLastWords = 512;
    if (is_empty()) return 0;
    const HostFile file(access);
    const bool are_last_words = are_last && size_ <= 2 * kRoomForLastWords;
    int error = file.append({bytes(), size_}, are_last_words ? 0 : kRoomForLastWords);
    size_t written = error == 0 ? count_ : 0;
    size_t written_bytes = error == 0 ? size_ : 0;
    // Only where room is checked beforehand, or each try could leave a piece of a blob in the file.
    const bool some_may_fit = error == EFBIG || (host_file_is_local() && (error == ENOSPC || error == EDQUOT));
    for (; some_may_fit && written < count_; written_bytes += memory_->marks[written++].size) {
        error = file.append({bytes() + written_bytes, memory_->marks[written].size}, kRoomForLastWords);
        if (error != 0) break;
    }
    // A process's first record has its command line, so it can be long.
    if (are_last_words || (are_last && count_ == 1)) leave_loss_mark(access, error);
    std::copy(bytes() + written_bytes, bytes() + size_, bytes());
    std::copy(memory_->marks + written, memory_->marks + count_, memory_->marks);
    size_ -= written_bytes;
    count_ -= written;
    return error;
}

SampleCount PendingBlobs::discard() noexcept {
    SampleCount sum{};
    for (; count_ > 0; --count_) {
        const SampleCount& at_stake = memory_->marks[count_ - 1].at_stake;
        sum = {sum.samples + at_stake.samples, sum.time + at_stake.time};
    }
    size_ = 0;
    return sum;
}

}  // namespace strobo::collector
