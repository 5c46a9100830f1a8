#include "offline/read/find/run_files.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstring>
#include <fstream>

#include "offline/records/blob_reader.h"
#include "offline/records/decode.h"
#include "offline/symbols/binary.h"

namespace strobo::read {
namespace {

namespace fs = std::filesystem;

/// With numbers in order of their values: "rank2" before "rank10".
void sort_by_name(std::vector<fs::path>& paths) {
    std::ranges::sort(paths, [](const fs::path& a, const fs::path& b) { return strverscmp(a.c_str(), b.c_str()) < 0; });
}

std::vector<fs::path> entries_of(const fs::path& folder, bool (*wanted)(const fs::directory_entry&)) {
    std::error_code error;
    std::vector<fs::path> paths;
    for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
         entry.increment(error)) {
        if (wanted(*entry)) paths.push_back(entry->path());
    }
    if (error) throw std::runtime_error(fmt::format("can't read {}: {}.", folder.string(), error.message()));
    sort_by_name(paths);
    return paths;
}

bool is_folder(const fs::directory_entry& entry) {
    std::error_code gone;
    return entry.is_directory(gone);
}

bool is_run_folder(const fs::directory_entry& entry) {
    return is_folder(entry) && entry.path().filename().native().starts_with(format::kRunPrefix);
}

bool is_bucket(const fs::directory_entry& entry) {
    return is_folder(entry) &&
           entry.path().filename().native().find_first_not_of("0123456789abcdef") == std::string::npos;
}

bool is_process_file(const fs::directory_entry& entry) {
    std::error_code gone;
    return entry.path().extension() == format::kBlobsSuffix && entry.is_regular_file(gone);
}

std::optional<int64_t> recorded_start(const fs::path& process) {
    std::ifstream file(process, std::ios::binary);
    try {
        records::BlobReader reader(file);
        const auto blob = reader.next();
        if (blob && blob->kind == format::BlobKind::process) return records::decode_header(blob->message()).start_time;
    } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch): it is reported if this run is chosen.
    }
    return {};
}

/// What a process recorded survives a copy of the directory, and the folder's time does not.
int64_t start_of_run(const fs::path& run) {
    try {
        for (const fs::path& bucket : entries_of(run, is_bucket)) {
            for (const fs::path& process : entries_of(bucket, is_process_file)) {
                if (const auto start = recorded_start(process)) return *start;
            }
        }
    } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch): as above.
    }
    struct stat status {};
    stat(run.c_str(), &status);
    return static_cast<int64_t>(symbols::mtime_of(status));
}

}  // namespace

std::runtime_error not_a_profile(const fs::path& path) {
    return std::runtime_error(fmt::format(
        "{} is not a profile: expected a directory that 'strobo run' wrote, with run-* folders of .blobs files, or an "
        "archive from 'strobo pack'.",
        path.string()));
}

RunFiles find_run(const fs::path& directory) {
    RunFiles files{directory, directory / ".." / format::kBinariesFolder};
    std::vector<std::pair<int64_t, fs::path>> runs;
    for (const fs::path& run : entries_of(directory, is_run_folder)) runs.emplace_back(start_of_run(run), run);
    if (!runs.empty()) {
        std::ranges::sort(runs);
        files = {runs.back().second, directory / format::kBinariesFolder};
        for (size_t i = 0; i + 1 < runs.size(); ++i) files.other_runs.push_back(runs[i].second.filename());
    }
    for (const fs::path& bucket : entries_of(files.folder, is_bucket)) {
        std::ranges::move(entries_of(bucket, is_process_file), std::back_inserter(files.processes));
    }
    if (files.processes.empty() && runs.empty()) throw not_a_profile(directory);
    return files;
}

}  // namespace strobo::read
