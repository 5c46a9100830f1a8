#include "offline/stored_report/stored_report.h"

#include <fstream>

#include "offline/archive/chunks.h"
#include "offline/pack/save.h"
#include "offline/query/query.h"
#include "offline/stored_report/draft_classes.h"

namespace strobo::stored_report {
namespace {

/// None unless the file is an archive of this format with all its chunks in place. It never opens a pipe, which could
/// not be read again.
std::vector<archive::ChunkPlace> sound_chunks(const std::filesystem::path& path, std::ifstream& file) {
    if (std::error_code absent; !std::filesystem::is_regular_file(path, absent)) return {};
    file.open(path, std::ios::binary);
    std::string header(sizeof(archive::ArchiveHeader), '\0');
    if (!file.read(header.data(), std::ssize(header)) || header != archive::archive_header()) return {};
    archive::FoundChunks found = archive::find_chunks(file);
    if (found.has_stray_bytes) return {};
    return std::move(found.chunks);
}

bool is_of_large_job(const std::filesystem::path& path) {
    std::ifstream file;
    return std::ranges::any_of(sound_chunks(path, file), [](const archive::ChunkPlace& chunk) {
        return size_t{chunk.header.first_thread} + chunk.header.threads >= kFewestThreads;
    });
}

}  // namespace

void add_to(const std::filesystem::path& archive) {
    if (archive == "-" || !is_of_large_job(archive)) return;
    std::string frame;
    std::string json;
    try {
        const read::Options options{.needs = {.time = read::Needs::Time::totals, .slices_if_small = true}};
        const analysis::Selection selection = query::select(archive, {}, options);
        json = compress_json(views::report(selection, {.format = "json"}, {}));
        views::report_through(selection, {},
                              [&](views::Draft draft) { return frame = compress_draft(std::move(draft)); });
    } catch (const std::exception&) {
        // The archive is complete without it, as where this machine has the memory to pack but not to report.
        return;
    }
    pack::Output output(archive, pack::Output::Start::at_end);
    output.write(archive::chunk_of({.kind = archive::ChunkKind::json_report}, json));
    output.write(archive::chunk_of({.kind = archive::ChunkKind::report}, frame));
    output.close();
}

std::optional<views::Report> find(const std::filesystem::path& path, const analysis::Filters& filters,
                                  const views::Request& request, const table::Style& style) {
    const views::Request plain{.format = request.format, .limit = request.limit};
    const bool is_json = request.format == "json" && !request.limit;
    if (filters != analysis::Filters{} || request != plain || !(request.for_reading() || is_json)) return std::nullopt;
    std::ifstream file;
    const std::vector<archive::ChunkPlace> chunks = sound_chunks(path, file);
    const auto chunk = std::ranges::find(chunks, is_json ? archive::ChunkKind::json_report : archive::ChunkKind::report,
                                         [](const archive::ChunkPlace& place) { return place.header.kind; });
    if (chunk == chunks.end()) return std::nullopt;
    file.clear();
    file.seekg(static_cast<std::streamoff>(chunk->start));
    if (is_json) return decompress_json(file);
    std::optional<views::Draft> draft = decompress_draft(file);
    if (!draft) return std::nullopt;
    return views::Report{views::text_to_read(std::move(*draft), request, style)};
}

}  // namespace strobo::stored_report
