#include "offline/records/blob_index.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "offline/records/decode.h"

namespace strobo::records {
namespace {

constexpr char kUnreadable[] = "it could not be read to its end";

}  // namespace

BlobIndex::BlobIndex(std::istream& file) : file_(file), reader_(file) {
    constexpr uint64_t kKeptBytes = uint64_t{4} << 20;
    while (auto blob = reader_.next()) {
        Process& process = add_process(blob->process);
        if (blob->kind == format::BlobKind::process) {
            read(*blob, [&](std::string_view message) { process.header = decode_header(message); });
            continue;
        }
        if (blob->start < kKeptBytes) {
            blob->content = kept_.emplace_back(blob->content);
        } else {
            sizes_.emplace_hint(sizes_.end(), blob->content_start, std::exchange(blob->content, {}).size());
        }
        process.blobs.push_back(*blob);
    }
    if (file.bad() && damage_.empty()) damage_ = kUnreadable;
}

BlobIndex::Process& BlobIndex::add_process(uint64_t key) {
    return processes_.try_emplace(key, Process{key}).first->second;
}

std::vector<BlobIndex::Process*> BlobIndex::by_rank_and_start() {
    std::vector<Process*> ordered;
    for (auto& [key, process] : processes_) ordered.push_back(&process);
    std::ranges::stable_sort(ordered, {}, [](const Process* process) {
        const auto& header = process->header;
        return header ? std::tuple(!header->rank, header->rank.value_or(0), header->start_time)
                      : std::tuple(true, UINT32_MAX, int64_t{0});
    });
    return ordered;
}

void BlobIndex::read(BlobReader::Blob blob, const std::function<void(std::string_view)>& use) {
    try {
        if (const auto size = sizes_.find(blob.content_start); size != sizes_.end()) {
            buffer_.resize(size->second);
            file_.clear();
            file_.seekg(static_cast<std::streamoff>(blob.content_start));
            if (!file_.read(buffer_.data(), std::ssize(buffer_))) throw Damage(kUnreadable);
            blob.content = buffer_;
        }
        use(blob.message());
    } catch (const Damage& found) {
        if (damage_.empty()) damage_ = fmt::format("{} at byte {}", found.what(), blob.start);
    }
}

std::string BlobIndex::damage() const { return damage_.empty() ? reader_.damage() : damage_; }

}  // namespace strobo::records
