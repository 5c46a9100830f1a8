// The input of flamegraph.pl and its relatives: "outer;inner WEIGHT".

#include <map>
#include <ostream>

#include "offline/export/exports.h"
#include "offline/export/stacks.h"

namespace strobo::exports {
namespace {

/// Escapes what a reader would take for syntax: a separator, a comment, or a last word that looks like a weight.
std::string folded_name(const std::string& name) {
    const size_t before_number = name.find_last_not_of("0123456789.");
    std::string escaped;
    for (size_t at = 0; at < name.size(); ++at) {
        if (name[at] == ';') {
            escaped += "\\x3b";
        } else if (name[at] == '#' && at == 0) {
            escaped += "\\x23";
        } else if (name[at] == ' ' && at == before_number) {
            escaped += "\\x20";
        } else {
            escaped += name[at];
        }
    }
    return escaped;
}

}  // namespace

void write_folded(const analysis::Selection& selection, std::ostream& out) {
    const std::vector<Stack> stacks = stacks_of(selection, selection.threads(), std::array{selection.metric()});
    Names names(selection.profile());
    names.tell_namesakes_apart(selection, stacks);
    std::map<std::string, int64_t> lines;
    for (const Stack& stack : stacks) {
        std::string line;
        for (const profile::Frame& frame : frames_of(selection, stack)) {
            line += folded_name(names.function(frame.function).name) + ';';
        }
        line.pop_back();
        if (stack.amounts[0] > 0) lines[line] += stack.amounts[0];
    }
    for (const auto& [line, weight] : lines) out << line << ' ' << weight << '\n';
}

}  // namespace strobo::exports
