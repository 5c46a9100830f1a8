// An input is an archive. One that is accepted goes through a view and an export, which check nothing themselves.

#include "offline/archive/archive.h"

#include <sstream>

#include "offline/export/exports.h"
#include "offline/read/unpack/unpack.h"
#include "offline/records/records.h"
#include "offline/views/report.h"
#include "tests/fuzz/mutation.h"

using namespace strobo;

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size, unsigned seed) {
    constexpr size_t kHeaderBytes = sizeof(archive::ArchiveHeader);
    if (size < kHeaderBytes || seed % 16 == 0) return LLVMFuzzerMutate(data, size, max_size);
    const std::string file = test::text_of(data, size);
    std::istringstream stream(file);
    const std::vector<archive::ChunkPlace> chunks = archive::find_chunks(stream).chunks;
    const bool keep_size = seed % 16 != 1;
    // Format 1 is a single frame.
    if (chunks.empty()) {
        return test::hand_back(file.substr(0, kHeaderBytes) + test::mutated_frame(file.substr(kHeaderBytes), keep_size),
                               data, max_size);
    }
    auto [header, start] = chunks[seed / 16 % chunks.size()];
    const std::string rest = file.substr(start + header.stored_size);
    const std::string frame = test::mutated_frame(file.substr(start, header.stored_size), keep_size);
    header.stored_size = frame.size();
    header.check = header.expected_check();
    return test::hand_back(file.substr(0, start - sizeof header) +
                               std::string(reinterpret_cast<const char*>(&header), sizeof header) + frame + rest,
                           data, max_size);
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    std::istringstream file(test::text_of(data, size));
    const size_t choice = std::hash<std::string>()(file.str());
    const read::Options options{
        .addresses = choice / 1024 % 2 == 0,
        .needs = {.time = static_cast<read::Needs::Time>(choice / 2048 % 3), .timeline_cells = 16}};
    try {
        const analysis::Selection selection(read::unpack_reduced(file, "a", options),
                                            {.fold_inlined = choice % 2 == 0});
        std::vector<std::string> names = views::flat_views();
        names.emplace_back("tree");
        views::report(selection, {.by = names[choice / 2 % names.size()], .format = choice % 7 < 4 ? "text" : "json"},
                      {});
        std::ostringstream out;
        exports::kFormats[choice / 64 % exports::kFormats.size()].write(selection, {}, out);
    } catch (const archive::NotAnArchive&) {
        return 0;
    } catch (const std::runtime_error&) {
        return 0;
    }
    return 0;
}
