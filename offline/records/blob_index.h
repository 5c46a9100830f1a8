#pragma once

#include <deque>
#include <functional>
#include <map>

#include "offline/records/blob_reader.h"

namespace strobo::records {

/// Where each process has its blobs in a host's file. The blobs of all its processes are interleaved, and reading them
/// in that order would keep every process in memory until the end.
class BlobIndex {
public:
    struct Process {
        uint64_t key = 0;
        std::optional<Header> header;
        std::vector<BlobReader::Blob> blobs;  ///< In order, to be read through `read`.
    };

    /// Goes through the whole file. Throws NewerFormat.
    explicit BlobIndex(std::istream& file);

    /// Makes sure that it is listed, even with no blobs.
    Process& add_process(uint64_t key);
    std::vector<Process*> by_rank_and_start();

    /// Gives `use` the blob's message. Damage, which `use` may throw too, is noted and goes no further.
    void read(BlobReader::Blob blob, const std::function<void(std::string_view)>& use);

    /// The first that was found; empty if none was.
    [[nodiscard]] std::string damage() const;
    [[nodiscard]] const BlobReader& reader() const { return reader_; }

private:
    std::istream& file_;
    BlobReader reader_;
    std::map<uint64_t, Process> processes_;
    /// The contents of the first blobs are kept, so that a short run's file is read only once.
    std::deque<std::string> kept_;
    std::map<uint64_t, size_t> sizes_;  ///< Of the other contents, by their starts.
    std::string buffer_;
    std::string damage_;
};

}  // namespace strobo::records
