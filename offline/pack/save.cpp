#include "offline/pack/save.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <system_error>
#include <utility>

#include "offline/archive/archive.h"
#include "offline/pack/share.h"
#include "offline/table/formats.h"
#include "offline/table/text.h"

namespace strobo::pack {

void check_destination(const std::string& path) {
    if (table::style_for(path).width > 0) throw std::runtime_error("an archive is binary. Name a file with -o.");
    if (path.empty() || path == "-" || access(path.c_str(), W_OK) == 0) return;
    const bool is_new = errno == ENOENT;
    const std::filesystem::path folder = std::filesystem::path(path).parent_path() / ".";
    if (is_new && access(folder.c_str(), W_OK) == 0) return;
    const int cause = errno;
    throw std::system_error(cause, std::generic_category(), fmt::format("can't write '{}'", path));
}

Output::Output(std::string path, Start start)
    : path_(std::move(path)),
      file_(path_.empty() || path_ == "-" ? stdout : std::fopen(path_.c_str(), start == Start::afresh ? "we" : "ae")) {
    if (file_ == nullptr) fail();
}

Output::~Output() {
    if (file_ != nullptr && file_ != stdout) std::fclose(file_);
}

void Output::write(const std::string& bytes) {
    if (std::fwrite(bytes.data(), 1, bytes.size(), file_) != bytes.size()) fail();
}

void Output::close() {
    if ((file_ == stdout ? std::fflush(file_) : std::fclose(std::exchange(file_, nullptr))) != 0) fail();
}

void Output::fail() const {
    const int cause = errno;
    throw std::system_error(cause, std::generic_category(),
                            file_ == stdout ? "can't write the output" : fmt::format("can't write '{}'", path_));
}

void tell_warnings(const profile::Run& run) {
    for (const std::string& warning : run.warnings) fmt::print(stderr, "strobo: {}\n", table::printable(warning));
}

void save(const std::filesystem::path& profile, const std::string& destination) try {
    if (std::error_code missing; !std::filesystem::is_directory(profile, missing)) {
        const profile::Profile stored = read::load(profile, {.lines = true, .addresses = true});
        table::write_output(destination, archive::pack(stored));
        return tell_warnings(stored.run);
    }
    const read::RunFiles files = read::find_run(profile);
    Share share;
    std::vector<read::Part> parts;
    parts.push_back(share.read(files.processes, files.binaries, true));
    const FinishedRun finished(std::move(parts), files);
    share.make_chunks(finished.orders_for(0));

    Output output(destination, Output::Start::afresh);
    output.write(archive::archive_header() + finished.summary_chunk());
    share.for_each_piece([&](const std::string& chunks) { output.write(chunks); });
    output.write(finished.summary_chunk());
    output.close();
    tell_warnings(finished.run());
} catch (const std::bad_alloc&) {
    throw read::out_of_memory(profile);
}

}  // namespace strobo::pack
