#include <nlohmann/json.hpp>
#include <ostream>

#include "offline/export/page/page_data.h"
#include "offline/table/formats.h"

namespace strobo::exports {
namespace {

const char* const kPageTemplate =
#include "page_template.inc"
    ;

constexpr double kMostPageBytes = 9'500'000;

/// Only a "<" can end a script element, or change how the browser looks for its end.
std::string within_script(std::string_view json) {
    std::string text;
    for (size_t at = json.find('<'); at != std::string_view::npos; at = json.find('<')) {
        text.append(json.substr(0, at)).append("\\u003c");
        json.remove_prefix(at + 1);
    }
    return text.append(json);
}

/// Adds what has a budget to `data`.
std::string page_text(page::Json data, const analysis::Selection& selection, const analysis::Summary& summary,
                      double room) {
    page::Context context(selection, summary, room);
    data.update(page::costs_data(context));
    data["owners"] = page::owners_data(selection, context.axes);
    data["edges"] = context.axes.edges();
    data["joinsSlices"] = context.axes.joins_slices();
    data["derived"] = page::derived_data(context, selection);
    data["assembly"] = page::assembly_data(context);
    data["loops"] = page::loops_data(context);
    data["files"] = page::files_data(context);
    data["memory"] = page::memory_data(context);
    data["matrix"] = page::matrix_data(context);
    data["functions"] = context.listed_functions();
    data["packed"] = context.packer.text();

    constexpr std::string_view kPlaceOfData = "PROFILE_DATA";
    std::string text = kPageTemplate;
    return text.replace(text.find(kPlaceOfData), kPlaceOfData.size(), within_script(table::json_text(data, -1)));
}

}  // namespace

void write_html(const analysis::Selection& selection, const Invocation& invocation, std::ostream& out) {
    const analysis::Summary summary = analysis::summarise(selection);
    const page::Json fixed = {{"summary", page::summary_data(selection, summary)},
                              {"command", page::command_data(selection, summary, invocation)}};
    // Below this, a job's size is in its number of ranks, and less room would only lose more.
    constexpr double kLeastRoom = 0.3;
    std::string text;
    for (double room = 1; text.empty() || (static_cast<double>(text.size()) > kMostPageBytes && room > kLeastRoom);
         room *= 0.8 * kMostPageBytes / static_cast<double>(text.size()))
        text = page_text(fixed, selection, summary, room);
    out << text;
}

}  // namespace strobo::exports
