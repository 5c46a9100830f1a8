#include "offline/pack/spool.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>

namespace strobo::pack {
namespace {

std::string temporary_folder() {
    const char* folder = std::getenv("TMPDIR");
    return folder != nullptr && *folder != '\0' ? folder : "/tmp";
}

[[noreturn]] void refuse_temporary_file(int cause) {
    throw std::runtime_error(
        fmt::format("can't keep a temporary file in {}: {}. Set TMPDIR to a folder with room for twice the archive.",
                    temporary_folder(), std::generic_category().message(cause)));
}

/// Repeats `move`, which is pread or pwrite, until all the bytes are done.
template <typename Move>
void move_all(Move move, int descriptor, std::string& bytes, uint64_t offset) {
    for (size_t done = 0; done < bytes.size();) {
        const ssize_t moved = move(descriptor, &bytes[done], bytes.size() - done, static_cast<off_t>(offset + done));
        if (moved < 0 && errno == EINTR) continue;
        if (moved <= 0) refuse_temporary_file(moved < 0 ? errno : EIO);
        done += moved;
    }
}

}  // namespace

Spool::~Spool() {
    if (descriptor_ >= 0) close(descriptor_);
}

size_t Spool::put(std::string bytes) {
    const std::lock_guard lock(mutex_);
    if (bytes.size() <= room_) {
        room_ -= bytes.size();
        pieces_.push_back({std::move(bytes)});
        return pieces_.size() - 1;
    }
    if (descriptor_ < 0) {
        std::string path = temporary_folder() + "/strobo-XXXXXX";
        descriptor_ = mkostemp(path.data(), O_CLOEXEC);
        if (descriptor_ < 0) refuse_temporary_file(errno);
        unlink(path.c_str());
    }
    move_all(pwrite, descriptor_, bytes, file_size_);
    pieces_.push_back({.offset = file_size_, .size = bytes.size()});
    file_size_ += bytes.size();
    return pieces_.size() - 1;
}

std::string Spool::get(size_t number) {
    const std::lock_guard lock(mutex_);
    const Piece& piece = pieces_.at(number);
    if (piece.size == 0) return piece.kept;
    std::string bytes(piece.size, '\0');
    move_all(pread, descriptor_, bytes, piece.offset);
    return bytes;
}

}  // namespace strobo::pack
