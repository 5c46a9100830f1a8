#include <fmt/core.h>
#include <algorithm>
#include <map>
#include <stdexcept>

#include "offline/analysis/lookup.h"
#include "offline/table/text.h"
#include "offline/views/event_columns.h"
#include "offline/views/function_columns.h"
#include "offline/views/time_columns.h"

namespace strobo::views {
namespace {

using Place = std::pair<profile::FileId, uint32_t>;

/// The lines of a file, with their tabs as spaces and without their ends.
std::vector<std::string> lines_of(const profile::SourceFile& file) {
    constexpr size_t kTabStop = 4;
    if (!file.text) return {};
    std::string_view text = *file.text;
    if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
    std::vector<std::string> lines(1);
    for (const char character : text) {
        if (character == '\n') {
            lines.emplace_back();
        } else if (character == '\t') {
            lines.back().append(kTabStop - lines.back().size() % kTabStop, ' ');
        } else if (character != '\r') {
            lines.back() += character;
        }
    }
    if (lines.back().empty()) lines.pop_back();
    return lines;
}

/// The function's sampled lines, each in a group of its own, and the lines around them.
struct Listing {
    std::vector<Place> places;  ///< By group.
    std::map<Place, uint32_t> groups;
    std::map<profile::FileId, std::vector<std::string>> texts;

    uint32_t group_of(Place place) {
        const auto [entry, added] = groups.try_emplace(place, places.size());
        if (added) places.push_back(place);
        return entry->second;
    }

    /// Short gaps are filled, so that an ordinary function is shown whole.
    void add_context(const profile::Profile& profile) {
        constexpr uint32_t kAround = 3;
        constexpr uint32_t kLongestGap = 16;
        std::vector<Place> anchors = places;
        std::ranges::sort(anchors);
        for (size_t index = 0; index < anchors.size(); ++index) {
            const auto [file, line] = anchors[index];
            if (!texts.contains(file)) texts[file] = lines_of(profile.files[file]);
            const bool follows = index > 0 && anchors[index - 1].first == file;
            uint32_t first = line;
            if (follows) {
                const uint32_t previous = anchors[index - 1].second;
                first = line - previous <= kLongestGap ? previous : line - kAround;
            }
            for (size_t near = first; near <= std::min<size_t>(size_t{line} + kAround, texts[file].size()); ++near) {
                group_of({file, near});
                // A brace in the first column ends the function.
                if (near >= line && texts[file][near - 1].starts_with('}')) break;
            }
        }
    }

    [[nodiscard]] table::Cell text(uint32_t group) const {
        const auto [file, line] = places[group];
        const std::vector<std::string>& lines = texts.at(file);
        return line <= lines.size() ? lines[line - 1] : table::Cell{};
    }
};

/// Zeros would bury the few lines that matter.
void blank_idle_lines(View& view, size_t first_figure, size_t end_of_figures, const std::vector<bool>& idle) {
    for (size_t row = 0; row < idle.size(); ++row) {
        for (size_t column = first_figure; idle[row] && column < end_of_figures; ++column)
            view.table.rows[row][column] = {};
    }
}

[[noreturn]] void refuse_without_lines(const profile::Profile& profile, const std::string& function,
                                       const std::vector<bool>& chosen) {
    std::string reason;
    for (size_t id = 0; id < chosen.size() && reason.empty(); ++id) {
        if (chosen[id]) reason = analysis::warning_about_names(profile, profile.modules[profile.functions[id].module]);
    }
    if (reason.empty()) reason = "Build it with -g, or install its debug symbols.";
    throw std::runtime_error(table::printable(fmt::format("'{}' has no source lines. {}", function, reason)));
}

}  // namespace

View source_view(const Subject& subject, const std::string& function) {
    const profile::Profile& profile = subject.selection.profile();
    const std::vector<bool> chosen = analysis::functions_with_regions_named(profile, function);
    require_shown(subject.selection, chosen, function);
    Listing listing;
    analysis::Grouping grouping = analysis::group_nodes(profile, 0, [&](profile::NodeId node) {
        const profile::Frame& frame = profile.frame_at(node);
        if (!chosen[frame.function] || !frame.file || frame.line == 0) return analysis::Grouping::kNone;
        return listing.group_of({*frame.file, frame.line});
    });
    if (listing.places.empty()) refuse_without_lines(profile, function, chosen);
    for (size_t id = 0; id < chosen.size(); ++id) {
        const profile::Function& record = profile.functions[id];
        if (chosen[id] && record.file && record.line > 0) listing.group_of({*record.file, record.line});
    }
    listing.add_context(profile);
    grouping.size = listing.places.size();
    const auto sums = analysis::all_sums(subject.selection, grouping, analysis::Stacks::as_recorded);

    std::vector<uint32_t> order;
    std::vector<bool> idle;
    for (const auto& [place, group] : listing.groups) {
        order.push_back(group);
        idle.push_back(!has_costs(sums, group));
    }
    Sheet sheet(subject, std::move(order));
    const auto path = [&](uint32_t group) { return profile.files[listing.places[group].first].path; };
    const auto line = [&](uint32_t group) { return int64_t{listing.places[group].second}; };
    const auto place = [&](uint32_t group) {
        return fmt::format("{}:{}", path(group).substr(path(group).rfind('/') + 1), line(group));
    };
    sheet.add({"name"}, place);
    sheet.add({"file"}, path);
    add_times(sheet, sums, Lead::self);
    add_events(sheet, sums, Lead::self);
    if (subject.selection.filters().own) {
        KindColumns(subject.selection, {&grouping}, analysis::Stacks::as_recorded).add(sheet, [](uint32_t) {
            return profile::CodeKind::own;
        });
    }
    sheet.add({"line", listing.texts.size() == 1 ? "line" : "", table::Unit::integer}, line);
    sheet.add({"", listing.texts.size() == 1 ? "" : "line"}, place);
    sheet.add({"source", "source", table::Unit::code}, [&](uint32_t group) { return listing.text(group); });
    for (const auto& [file, lines] : listing.texts) {
        const profile::SourceFile& source = profile.files[file];
        sheet.add_footnote(lines.empty() && source.caveat.empty()
                               ? source.path +
                                     " is not shown: it is missing, or may have changed since it was compiled."
                               : source.title());
    }
    for (size_t id = 0; id < chosen.size(); ++id) {
        const std::string& name = profile.functions[id].name;
        if (!chosen[id] || !profile.functions[id].folded) continue;
        sheet.add_footnote(
            fmt::format("The time is that of {}, which share their code. The lines are those of one.", name));
    }
    View view = std::move(sheet).finish(View::Keep::all);
    if (subject.abridged) blank_idle_lines(view, 2, view.table.columns.size() - 3, idle);
    return view;
}

}  // namespace strobo::views
