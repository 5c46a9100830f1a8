#include "runtime/safe/settings/rank_claims.h"

#include <dirent.h>
#include <fcntl.h>

#include <cerrno>

#include "runtime/safe/format/schema.h"
#include "runtime/safe/kernel/raw_call.h"

namespace strobo::settings {
namespace {

struct RankClaim {
    uint32_t rank, pid;
};

/// The process that claimed the rank first.
std::optional<uint32_t> holder_of(uint32_t rank, long list) noexcept {
    RankClaim claims[512] = {};
    long size = 0;
    for (long offset = 0; (size = raw_call(SYS_pread64, list, claims, sizeof claims, offset)) > 0; offset += size) {
        for (const RankClaim& claim : std::span(claims, size / sizeof *claims)) {
            if (claim.rank == rank) return claim.pid;
        }
    }
    return std::nullopt;
}

/// Whether `test(folder, name)` holds for any entry of the folder `name` in `parent`.
template <typename Test>
bool any_entry(long parent, const char* name, Test test) noexcept {
    const long folder = raw_call(SYS_openat, parent, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0) return false;
    bool found = false;
    alignas(dirent64) char entries[2048] = {};
    for (long size = 0; !found && (size = raw_call(SYS_getdents64, folder, entries, sizeof entries)) > 0;) {
        for (long at = 0; !found && at < size;) {
            const auto* entry = reinterpret_cast<const dirent64*>(entries + at);
            found = entry->d_name[0] != '.' && test(folder, entry->d_name);
            at += entry->d_reclen;
        }
    }
    raw_call(SYS_close, folder);
    return found;
}

}  // namespace

int claim_rank(const RunFolder& run, uint32_t rank) noexcept {
    char stem[PATH_MAX];
    host_file_stem(run, stem);
    const long list = open_host_file(stem, format::kRanksSuffix, O_RDWR | O_APPEND, true);
    if (list < 0) return static_cast<int>(-list);
    const RankClaim ours{rank, static_cast<uint32_t>(raw_call(SYS_getpid))};
    long error = EEXIST;
    // Two processes can add a claim at once, and the one that stands first in the list wins.
    if (!holder_of(rank, list)) {
        const long written = raw_call(SYS_write, list, &ours, sizeof ours);
        if (written != sizeof ours) {
            error = written < 0 ? -written : ENOSPC;
        } else if (holder_of(rank, list).value_or(ours.pid) == ours.pid) {
            error = 0;
        }
    }
    raw_call(SYS_close, list);
    return static_cast<int>(error);
}

bool is_claimed_on_any_host(const RunFolder& run, uint32_t rank) noexcept {
    const auto lists_rank = [&](long bucket, const char* name) {
        if (!std::string_view(name).ends_with(format::kRanksSuffix)) return false;
        const long list = raw_call(SYS_openat, bucket, name, O_RDONLY | O_CLOEXEC);
        if (list < 0) return false;
        const bool listed = holder_of(rank, list).has_value();
        raw_call(SYS_close, list);
        return listed;
    };
    return any_entry(AT_FDCWD, run.path,
                     [&](long folder, const char* bucket) { return any_entry(folder, bucket, lists_rank); });
}

}  // namespace strobo::settings
