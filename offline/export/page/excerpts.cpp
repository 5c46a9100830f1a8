#include <algorithm>
#include <nlohmann/json.hpp>
#include <sstream>

#include "offline/export/page/page_data.h"
#include "offline/table/text.h"

namespace strobo::exports::page {
namespace {

constexpr uint32_t kLinesAround = 6;
constexpr size_t kWidestSourceLine = 240;

std::vector<std::string> split_into_lines(const std::string& text) {
    constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
    std::vector<std::string> lines;
    std::istringstream stream(text.substr(text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0));
    for (std::string line; std::getline(stream, line);) {
        if (line.ends_with('\r')) line.pop_back();
        lines.push_back(std::move(line));
    }
    return lines;
}

std::string shown_line(const std::string& line) {
    constexpr size_t kTabWidth = 4;
    std::string spaced;
    for (const char byte : line) {
        spaced.append(byte == '\t' ? kTabWidth - spaced.size() % kTabWidth : 1, byte == '\t' ? ' ' : byte);
    }
    return table::cut_end(table::printable(spaced), kWidestSourceLine);
}

}  // namespace

size_t Excerpts::add(profile::FileId id, uint32_t number) {
    const auto [entry, added] = indexes_.try_emplace(id, files_.size());
    if (added) files_.push_back({id, split_into_lines(profile_.files[id].text.value_or(""))});
    File& file = files_[entry->second];
    file.taken.resize(file.lines.size());
    const size_t last = std::min(size_t{number} + kLinesAround, file.lines.size());
    for (size_t line = number - std::min(number - 1, kLinesAround); line <= last; ++line) {
        constexpr size_t kBytesOfSyntax = 12;
        if (bytes_ >= most_bytes_ || file.taken[line - 1]) continue;
        file.taken[line - 1] = true;
        bytes_ += std::min(file.lines[line - 1].size(), kWidestSourceLine) + kBytesOfSyntax;
    }
    return entry->second;
}

Json Excerpts::data() const {
    Json files = Json::array();
    for (const File& file : files_) {
        Json text = Json::array();
        for (size_t at = 0; at < file.lines.size(); ++at) {
            if (file.taken[at]) text.push_back(Json::array({at + 1, shown_line(file.lines[at])}));
        }
        files.push_back({{"title", table::printable(profile_.files[file.id].title())}, {"text", std::move(text)}});
    }
    return files;
}

}  // namespace strobo::exports::page
