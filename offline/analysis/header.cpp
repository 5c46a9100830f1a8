#include "offline/analysis/header.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <algorithm>

#include "offline/analysis/code_split.h"
#include "offline/analysis/header_writer.h"

namespace strobo::analysis {

void HeaderWriter::add(Kind kind, const char* label, std::string text) {
    if (!text.empty()) header_.push_back({kind, label, std::move(text)});
}

void HeaderWriter::add_some(Kind kind, const char* label, const Phrases& lines) {
    constexpr size_t kMostLines = 12;
    for (size_t index = 0; index < std::min(lines.size(), kMostLines); ++index) add(kind, label, lines[index]);
    if (lines.size() > kMostLines) {
        add(kind, label, fmt::format("… and {} more, which --format json lists.", lines.size() - kMostLines));
    }
}

std::string HeaderWriter::with_commas(const Phrases& phrases) { return fmt::format("{}", fmt::join(phrases, ", ")); }

std::vector<HeaderLine> header_lines(const Selection& shown, const Summary& summary) {
    const Selection selection = shown.as_recorded();
    std::vector<HeaderLine> lines;
    add_facts(selection, summary, lines);
    add_insights(selection, summary, lines);
    if (std::string split = code_split_sentence(selection); !split.empty())
        lines.push_back({HeaderLine::Kind::insight, "Code", std::move(split)});
    add_caveats(selection, summary, lines);
    return lines;
}

}  // namespace strobo::analysis
