#include "collector/store/jit_map.h"

#include "collector/system/this_process.h"
#include "collector/unwind/unwinder.h"

namespace strobo::collector {
namespace {

uint64_t jit_map_stored;

/// Anyone can leave a file in /tmp, and so can an earlier process that had this pid.
bool is_our_map(const struct stat& file) noexcept {
    const Nanoseconds started = read_clock(CLOCK_REALTIME) - this_process.age();
    return S_ISREG(file.st_mode) && file.st_uid == raw_call(SYS_geteuid) &&
           nanoseconds_of(file.st_mtim) >= started - 20 * kMillisecond;  // File times are coarse.
}

}  // namespace

bool store_jit_map(const FileAccess& access, PendingBlobs& pending) noexcept {
    if (!met_generated_code.load(std::memory_order_relaxed)) return true;
    const File map(access, Text<64>("/tmp/perf-", this_process.pid, ".map").c_str(),
                   O_RDONLY | O_NONBLOCK | O_NOFOLLOW);
    const struct stat status = map.status();
    const auto size = static_cast<uint64_t>(is_our_map(status) ? status.st_size : 0);
    if (size < jit_map_stored) jit_map_stored = 0;
    for (char buffer[16 * 1024]; jit_map_stored < size;) {
        const std::string_view piece = map.read_at(jit_map_stored, buffer);
        const auto fill = [&](format::Message& message) {
            message.number(format::JitMapField::offset, jit_map_stored);
            message.text(format::JitMapField::text, piece);
        };
        if (piece.empty()) break;
        if (!pending.add(format::BlobKind::jit_map, fill)) return false;
        jit_map_stored += piece.size();
    }
    return true;
}

void forget_jit_map() noexcept { jit_map_stored = 0; }

}  // namespace strobo::collector
