#include <gmock/gmock.h>
#include <sstream>

#include "offline/table/text.h"
#include "tests/unit/reports/made_up.h"

namespace strobo::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

std::vector<std::string> lines_in(const std::string& text) {
    std::vector<std::string> lines;
    std::istringstream stream(text);
    for (std::string line; std::getline(stream, line);) lines.push_back(line);
    return lines;
}

std::vector<views::Request> every_view(const std::string& function, const std::string& format) {
    std::vector<std::string> names = views::flat_views();
    names.insert(names.end(), {"tree", "calls", "source"});
    std::vector<views::Request> requests;
    for (const std::string& by : names) requests.push_back({.by = by, .function = function, .format = format});
    return requests;
}

/// Everything that can have a name has this one.
MadeUp named_throughout(const std::string& name) {
    MadeUp run({name});
    run.profile.run.command = {name, name};
    run.profile.run.notes = run.profile.run.warnings = run.profile.run.program_notes =
        run.profile.run.other_runs = {name};
    run.profile.files[0] = {name, name.substr(name.find('\n') + 1)};
    run.profile.regions.push_back({name, 0, {{0, 1, 1, 1, {{name + "2", 1}}}}});
    for (const uint32_t rank : {0, 1}) {
        run.add_thread(rank).name = name;
        run.profile.processes.back().host = name + std::to_string(rank);
        run.sample({"main", name + "!" + name + "@1"}, 100 + 100 * rank).region = 1;
        run.sample({"main", name + "!" + name + "@1", "MPI!MPI_Send"}, 100, profile::kMpi);
        run.overflow(0, name + "!" + name + "@1", 100, 100);
    }
    return run;
}

const char* const kHostileName = "=cmd|\"a\",b;\n\033]0;x\a\x9b\xff\xe2\x80\xae<script>`";

TEST(TextStaysText, InTheTerminalAndInMarkdown) {
    const MadeUp run = named_throughout(kHostileName);
    for (const char* format : {"text", "markdown"}) {
        for (const views::Request& request : every_view(kHostileName, format)) {
            const std::string text = run.text(request);
            EXPECT_EQ(text.find_first_of("\033\a\x9b\xff\xae"), std::string::npos) << request.by;
            EXPECT_THAT(text, AllOf(HasSubstr("b;\\n\\x1b]0;x\\x07\\x9b\\xff"), Not(HasSubstr("b;\n")))) << request.by;
        }
    }
    EXPECT_EQ(table::markdown_text("worst in a::f(int): 1.5 s (+2.0%), see www.x.org, #1 or :x:."),
              "worst in `a::f(int)`: 1.5 s (+2.0%), see `www.x.org`, `#1` or `:x`:.");
    EXPECT_EQ(table::markdown_text("<b>`@user|"), "`` <b>`@user\\| ``");
}

TEST(TextStaysText, InCsvEveryLineHasTheSameFieldsAndNoneIsAFormula) {
    const MadeUp run = named_throughout(kHostileName);
    for (const views::Request& request : every_view(kHostileName, "csv")) {
        std::set<size_t> field_counts;
        for (const std::string& line : lines_in(run.text(request))) {
            std::vector<std::string> fields(1);
            bool quoted = false;
            for (const char character : line) {
                if (character == '"') {
                    quoted = !quoted;
                } else if (character == ',' && !quoted) {
                    fields.emplace_back();
                } else {
                    fields.back() += character;
                }
            }
            field_counts.insert(fields.size());
            EXPECT_THAT(fields, testing::Each(Not(testing::StartsWith("=")))) << request.by;
        }
        EXPECT_EQ(field_counts.size(), 1) << request.by;
    }
}

TEST(TextStaysText, InJsonValidCharactersSurvive) {
    const MadeUp run = named_throughout(kHostileName);
    for (const views::Request& request : every_view(kHostileName, "json")) {
        EXPECT_EQ(run.json(request)["run"]["command"][0], "=cmd|\"a\",b;\n\033]0;x\a\uFFFD\uFFFD\xe2\x80\xae<script>`");
    }
}

TEST(Terminal, EveryViewFitsItsWidth) {
    const std::string name =
        "名前空間::Solver<std::vector<double, std::allocator<double> > >::a_method_with_a_long_name";
    MadeUp run = named_throughout(name);
    run.profile.metrics[run.event(0)].name = "page-faults";
    for (const size_t width : {60, 80, 132}) {
        for (const views::Request& request : every_view(name, "text")) {
            for (const std::string& line : lines_in(run.text(request, {}, {.width = width}))) {
                EXPECT_LE(table::display_width(line), width) << request.by << ": " << line;
            }
        }
    }
    EXPECT_THAT(run.text({}, {}, {.width = 80}), HasSubstr("%  名前空間::Solver<…>::a_method_with_a_long_name\n"));
    EXPECT_THAT(run.text({.sort = "page-faults"}, {}, {.width = 80}), HasSubstr("faults  function"));
    EXPECT_THAT(run.text({.by = "mpi-call"}), HasSubstr("  名前空間::Solver<…>::a_method"));
    EXPECT_THAT(run.text({.by = "mpi-call"}, {}, {.full_names = true}), HasSubstr("MPI_Send  " + name));
}

TEST(Terminal, ANameLosesItsParametersBeforeItself) {
    MadeUp run({"page-faults"});
    run.sample({"Map::cart_map(int, int*, int*, int (*) [2], int***, double, double) const"}, 100);
    run.overflow(0, "other", 100, 100);
    EXPECT_THAT(run.text({}, {}, {.width = 60}), HasSubstr("  Map::cart_map(…) const"));
    EXPECT_THAT(run.text({.limit = 0}, {}, {.width = 41}), HasSubstr("adds: module and 1 more.\n"));
}

TEST(Terminal, ShorteningLeavesOperatorsAlone) {
    EXPECT_EQ(table::without_template_arguments("a::operator<< <int>"), "a::operator<< <…>");
    EXPECT_EQ(table::without_template_arguments("v<w<int> >::operator->"), "v<…>::operator->");
    EXPECT_EQ(table::without_template_arguments("py::<module>"), "py::<module>");
}

}  // namespace
}  // namespace strobo::test
