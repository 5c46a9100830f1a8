// Costs by source line, and the text around those lines.

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <set>
#include <sstream>

#include "offline/export/page/page_data.h"
#include "offline/table/text.h"

namespace strobo::exports::page {
namespace {

constexpr size_t kMostLineAmounts = 60'000;
constexpr size_t kMostSourceBytes = 1'000'000;
constexpr uint32_t kLinesAround = 6;
constexpr size_t kWidestSourceLine = 240;

struct SourceLine {
    profile::FunctionId function;
    profile::FileId file;
    uint32_t number;
    bool operator<(const SourceLine& other) const {
        return std::tie(function, file, number) < std::tie(other.function, other.file, other.number);
    }
};

/// Groups are indexes into `lines`, which this fills.
analysis::Grouping group_by_line(const profile::Profile& profile, std::vector<SourceLine>& lines) {
    std::map<SourceLine, uint32_t> groups;
    return analysis::group_nodes(profile, profile.frames.size(), [&](profile::NodeId node) {
        const profile::Frame& frame = profile.frame_at(node);
        if (!frame.file || frame.line == 0) return analysis::Grouping::kNone;
        const auto [entry, added] = groups.try_emplace({frame.function, *frame.file, frame.line}, lines.size());
        if (added) lines.push_back(entry->first);
        return entry->second;
    });
}

/// The parts of source files that the page holds.
class Excerpts {
public:
    explicit Excerpts(const profile::Profile& profile) : profile_(profile) {}

    /// Takes the text around a line, while there is room. Returns the file's index in the page's list.
    size_t add(profile::FileId id, uint32_t number) {
        const auto [entry, added] = indexes_.try_emplace(id, files_.size());
        if (added) files_.push_back({id, split(profile_.files[id].text.value_or(""))});
        File& file = files_[entry->second];
        const size_t last = std::min(size_t{number} + kLinesAround, file.lines.size());
        for (size_t line = number - std::min(number - 1, kLinesAround); line <= last; ++line) {
            constexpr size_t kBytesOfSyntax = 12;
            if (bytes_ >= kMostSourceBytes || !file.taken.insert(line).second) continue;
            bytes_ += std::min(file.lines[line - 1].size(), kWidestSourceLine) + kBytesOfSyntax;
        }
        return entry->second;
    }

    [[nodiscard]] Json data() const {
        Json files = Json::array();
        for (const File& file : files_) {
            Json text = Json::array();
            for (const size_t line : file.taken) text.push_back(Json::array({line, shown(file.lines[line - 1])}));
            files.push_back({{"path", table::printable(profile_.files[file.id].path)}, {"text", std::move(text)}});
        }
        return files;
    }

private:
    struct File {
        profile::FileId id;
        std::vector<std::string> lines;
        std::set<size_t> taken;
    };

    static std::vector<std::string> split(const std::string& text) {
        constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
        std::vector<std::string> lines;
        std::istringstream stream(text.substr(text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0));
        for (std::string line; std::getline(stream, line);) {
            if (line.ends_with('\r')) line.pop_back();
            lines.push_back(std::move(line));
        }
        return lines;
    }

    static std::string shown(const std::string& line) {
        constexpr size_t kTabWidth = 4;
        std::string spaced;
        for (const char byte : line) {
            spaced.append(byte == '\t' ? kTabWidth - spaced.size() % kTabWidth : 1, byte == '\t' ? ' ' : byte);
        }
        return table::cut_end(table::printable(spaced), kWidestSourceLine);
    }

    const profile::Profile& profile_;
    std::map<profile::FileId, size_t> indexes_;
    std::vector<File> files_;
    size_t bytes_ = 0;
};

}  // namespace

Json source_data(Context& context) {
    std::vector<SourceLine> lines;
    const analysis::Grouping grouping = group_by_line(context.profile, lines);
    auto sums = analysis::all_sums(context.selection, grouping, analysis::Stacks::as_recorded);
    sums.resize(context.metrics.size());
    const analysis::Sums& ranking = *std::ranges::find(sums, context.selection.metric(), &analysis::Sums::metric);

    std::multimap<double, uint32_t, std::greater<>> by_prominence;
    for (uint32_t group = 0; group < lines.size(); ++group) {
        if (const double share = prominence(sums, group); share > 0) by_prominence.emplace(share, group);
    }
    Excerpts excerpts(context.profile);
    Json rows = Json::array();
    for (const auto& [share, group] : by_prominence) {
        if (rows.size() * (sums.size() + 4) >= kMostLineAmounts) break;
        const SourceLine& line = lines[group];
        Json selves = Json::array();
        for (const analysis::Sums& one : sums) selves.push_back(context.amount_of(one.self[group].value, one.metric));
        rows.push_back(Json::array({context.list(line.function), excerpts.add(line.file, line.number), line.number,
                                    context.amount_of(ranking.total[group].value, ranking.metric), std::move(selves)}));
    }
    const size_t left_out = by_prominence.size() - rows.size();
    return {{"files", excerpts.data()},
            {"lines", std::move(rows)},
            {"leftOut", left_out},
            {"stacks", context.profile.run.stacks && ranking.short_totals.empty()}};
}

}  // namespace strobo::exports::page
