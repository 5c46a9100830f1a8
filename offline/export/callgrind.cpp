// Valgrind's callgrind format, for callgrind_annotate and KCachegrind.

#include <fmt/core.h>
#include <algorithm>
#include <cctype>
#include <map>
#include <ostream>
#include <set>

#include "offline/export/exports.h"
#include "offline/export/stacks.h"
#include "offline/table/text.h"

namespace strobo::exports {
namespace {

struct Amounts {
    std::vector<int64_t> values;

    void add(const Stack& stack) {
        values.resize(stack.amounts.size());
        for (size_t column = 0; column < values.size(); ++column) values[column] += stack.amounts[column];
    }
};

std::ostream& operator<<(std::ostream& out, const Amounts& amounts) {
    for (const int64_t value : amounts.values) out << ' ' << value;
    return out << '\n';
}

/// A line's own cost, or the cost of its calls to one function.
struct Site {
    std::optional<profile::FileId> file;
    uint32_t line = 0;
    std::optional<profile::FunctionId> callee;
    bool operator<(const Site& other) const {
        return std::tie(file, line, callee) < std::tie(other.file, other.line, other.callee);
    }
};

using Sites = std::map<Site, Amounts>;

struct CallGraph {
    std::map<profile::FunctionId, Sites> functions;
    Sites entries;  ///< The calls of outermost functions.
    Amounts total;

    /// Readers add up the calls of a function to get its total, so a recursive one is called only once a stack.
    void add(const Stack& stack, const std::vector<profile::Frame>& frames) {
        std::set<profile::FunctionId> entered = {frames.front().function};
        entries[{.callee = frames.front().function}].add(stack);
        for (size_t at = 1; at < frames.size(); ++at) {
            if (!entered.insert(frames[at].function).second) continue;
            const profile::Frame& caller = frames[at - 1];
            functions[caller.function][{caller.file, caller.line, frames[at].function}].add(stack);
        }
        functions[frames.back().function][{frames.back().file, frames.back().line}].add(stack);
        total.add(stack);
    }
};

/// "(7) name" the first time and "(7)" afterwards, which also keeps a name that starts with "(7)" whole.
class NumberedNames {
public:
    std::string operator()(const std::string& name) {
        const auto [entry, added] = numbers_.try_emplace(name, numbers_.size() + 1);
        return added ? fmt::format("({}) {}", entry->second, name.empty() ? "???" : name)
                     : fmt::format("({})", entry->second);
    }

private:
    std::map<std::string, size_t> numbers_;
};

class CallgrindBody {
public:
    CallgrindBody(const Names& names, std::ostream& out) : names_(names), out_(out) {}

    void write(const CallGraph& graph) {
        out_ << "\nob=" << objects_("") << "\nfl=" << files_("") << "\nfn=" << functions_("[all]") << '\n';
        write_sites(graph.entries, std::nullopt);
        for (const auto& [id, sites] : graph.functions) {
            out_ << '\n';
            name_function(id, "ob=", "fl=", "fn=");
            write_sites(sites, names_.function(id).file);
        }
    }

private:
    void name_function(profile::FunctionId id, const char* object, const char* file, const char* function) {
        const profile::Module* module = names_.module_of(id);
        out_ << object << objects_(module != nullptr ? table::printable(module->path) : "") << '\n';
        out_ << file << files_(names_.path_of(names_.function(id).file)) << '\n';
        out_ << function << functions_(names_.function(id).name) << '\n';
    }

    void write_sites(const Sites& sites, std::optional<profile::FileId> current_file) {
        for (const auto& [site, amounts] : sites) {
            if (site.file && site.file != current_file) {
                out_ << "fi=" << files_(names_.path_of(site.file)) << '\n';
                current_file = site.file;
            }
            if (site.callee) {
                name_function(*site.callee, "cob=", "cfi=", "cfn=");
                // A sampler doesn't count calls, but readers take a count of 0 to mean that there was no call.
                out_ << "calls=1 " << names_.function(*site.callee).line << '\n';
            }
            out_ << site.line << amounts;
        }
    }

    const Names& names_;
    std::ostream& out_;
    NumberedNames objects_, files_, functions_;
};

/// The format allows an event's name only letters, digits and underscores.
std::string event_identifier(std::string name, std::set<std::string>& taken) {
    std::replace_if(
        name.begin(), name.end(), [](unsigned char letter) { return std::isalnum(letter) == 0; }, '_');
    if (name.empty() || std::isalpha(name.front()) == 0) name.insert(0, "e");
    while (!taken.insert(name).second) name += '_';
    return name;
}

void write_callgrind_header(const analysis::Selection& selection, std::span<const profile::MetricId> metrics,
                            std::ostream& out) {
    out << "# callgrind format\nversion: 1\ncreator: strobo " STROBO_VERSION "\n";
    out << "cmd: " << command_of(selection.profile()) << '\n';
    for (const std::string& caveat : caveats_of(selection)) out << "desc: Note: " << caveat << '\n';
    out << "desc: Note: Calls are not counted: each call site shows 1.\npositions: line\n";
    std::set<std::string> taken;
    std::string identifiers;
    for (const profile::MetricId metric : metrics) {
        const std::string name =
            table::printable(selection.name_of(metric)) + analysis::style_of(selection.about(metric)).amount_suffix;
        const std::string identifier = event_identifier(name, taken);
        out << "event: " << identifier << " : " << name << '\n';
        identifiers += ' ' + identifier;
    }
    out << "events:" << identifiers << '\n';
}

}  // namespace

void write_callgrind(const analysis::Selection& selection, std::ostream& out) {
    const std::vector<profile::MetricId> metrics = metrics_of(selection);
    const std::vector<Stack> stacks = stacks_of(selection, selection.threads(), metrics);
    Names names(selection.profile());
    names.tell_namesakes_apart(selection, stacks);
    CallGraph graph;
    graph.total.values.resize(metrics.size());
    for (const Stack& stack : stacks) graph.add(stack, frames_of(selection, stack));

    write_callgrind_header(selection, metrics, out);
    out << "summary:" << graph.total;
    CallgrindBody(names, out).write(graph);
}

}  // namespace strobo::exports
