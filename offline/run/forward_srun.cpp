// srun sends what its list says: ALL, NONE, and entries. With ALL, its own environment wins over an entry. A component
// of a heterogeneous step that has no list takes that of the one before it.

#include <algorithm>
#include <cstdlib>

#include "offline/run/environment.h"
#include "offline/run/forwarders.h"
#include "runtime/safe/settings/words.h"

namespace strobo::run {
namespace {

/// Long options may be shortened.
bool is_export_option(const LauncherOption& option) {
    return option.flag.starts_with("--exp") && std::string_view("--export").starts_with(option.flag);
}

std::optional<size_t> srun_value_count(const LauncherOption& option, std::string_view /*first_value*/) {
    if (!option.flag.starts_with("--")) {
        // Letters may be run together, and the first that takes a value takes the rest of the word if there is any.
        const size_t takes_value = option.flag.find_first_of("AbBcCdDeGiJLmMnNopqrStTwWx");
        return !option.attached && takes_value == option.flag.size() - 1 ? 1 : 0;
    }
    // Those whose values may be the names of programs, as in "--job-name test".
    const std::string_view name = option.name();
    if (is_export_option(option) || name.ends_with("prolog") || name.ends_with("epilog") ||
        is_among(name, {"job-name", "partition", "account", "qos", "comment", "constraint", "reservation", "nodelist",
                        "exclude", "input", "output", "error", "mpi", "wckey", "clusters", "licenses"})) {
        return 1;
    }
    return std::nullopt;
}

class ExportList {
public:
    explicit ExportList(const std::string& text) {
        std::string item;
        char open_quote = 0;
        for (const char letter : text + ",") {
            if (letter == open_quote) {
                open_quote = 0;
            } else if (open_quote == 0 && (letter == '"' || letter == '\'')) {
                open_quote = letter;
            }
            if (letter != ',' || open_quote != 0) {
                item += letter;
                continue;
            }
            if (settings::is_word(item, "none")) return;
            if (!item.empty() && !settings::is_word(item, "nil")) items_.push_back(item);
            item.clear();
        }
    }

    [[nodiscard]] std::string text() const { return joined(items_, ","); }
    [[nodiscard]] bool has_all() const {
        return std::ranges::any_of(items_, [](const std::string& item) { return settings::is_word(item, "all"); });
    }
    /// The last entry of that name, which is the one that counts.
    [[nodiscard]] std::optional<VariableEntry> find(const std::string& name) const {
        std::optional<VariableEntry> found;
        for (const std::string& item : items_) {
            if (VariableEntry entry = entry_of(item); entry.name == name) found = std::move(entry);
        }
        return found;
    }
    void set(const VariableEntry& entry) {
        std::erase_if(items_, [&](const std::string& item) { return entry_of(item).name == entry.name; });
        const std::string item = entry.text();
        const std::string quote = item.find('"') == std::string::npos ? "\"" : "'";
        items_.push_back(item.find(',') == std::string::npos ? item : quote + item + quote);
    }

private:
    static VariableEntry entry_of(std::string_view item) {
        const bool quoted = item.size() > 1 && item.front() == item.back() && (item[0] == '"' || item[0] == '\'');
        return VariableEntry::parse(quoted ? item.substr(1, item.size() - 2) : item);
    }

    Words items_;
};

std::string* export_option_of(LaunchedProgram& program) {
    std::string* last = nullptr;
    for (LauncherOption& option : program.options) {
        if (is_export_option(option) && !option.values.empty()) last = option.values.data();
    }
    return last;
}

void send_in_lists(const RankVariables& ours, const std::string& name, std::vector<ExportList>& lists) {
    const std::string launchers_value = value_of(name);
    const std::string alone = ours.ours_alone(name);
    // A value that only we gave srun would win over the user's entry, so srun has to do without it.
    const bool in_the_way = launchers_value == alone && std::ranges::any_of(lists, [&](const ExportList& list) {
                                const auto entry = list.find(name);
                                return list.has_all() && entry && entry->value;
                            });
    if (in_the_way) unsetenv(name.c_str());
    for (ExportList& list : lists) {
        const auto entry = list.find(name);
        if (list.has_all() && !in_the_way) continue;
        if (entry && entry->value) {
            list.set({name, ours.with_ours(name, *entry->value)});
        } else if (in_the_way || (!entry && launchers_value != alone)) {
            list.set({name, alone});
        } else {
            list.set({name});
        }
    }
}

}  // namespace

Words forward_by_srun(const RankVariables& ours, const Words& arguments) {
    LaunchLine line = parse_launch_line(arguments, srun_value_count);
    std::string text = "ALL";
    for (const char* variable : {"SLURM_EXPORT_ENV", "SRUN_EXPORT_ENV"}) {
        if (const char* value = std::getenv(variable)) text = value;
    }
    std::vector<ExportList> lists;
    for (LaunchedProgram& program : line) {
        if (const std::string* given = export_option_of(program)) text = *given;
        lists.emplace_back(text);
        ours.join_in_command(program.command);
    }
    const std::vector<ExportList> as_given = lists;
    for (const std::string& name : ours.names()) send_in_lists(ours, name, lists);
    if (std::ranges::equal(lists, as_given, {}, &ExportList::text, &ExportList::text)) return words_of(line);

    for (size_t index = 0; index < line.size(); ++index) {
        if (std::string* given = export_option_of(line[index])) {
            *given = lists[index].text();
        } else {
            line[index].add({"--export", {lists[index].text()}, true});
        }
    }
    return words_of(line);
}

}  // namespace strobo::run
