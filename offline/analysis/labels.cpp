#include "offline/analysis/labels.h"

#include <fmt/core.h>
#include <algorithm>

#include "offline/analysis/steps.h"
#include "offline/table/formats.h"
#include "offline/table/text.h"
#include "runtime/safe/settings/python_script.h"

namespace strobo::analysis {

std::string counted(size_t count, const std::string& noun, const std::string& plural) {
    const std::string figure = table::cell_text(static_cast<int64_t>(count), table::Unit::count);
    if (count == 1) return figure + " " + noun;
    return figure + " " + (plural.empty() ? noun + "s" : plural);
}

std::string seconds_label(double seconds) { return table::cell_text(seconds, table::Unit::seconds) + " s"; }

std::string percent_label(double share) { return table::cell_text(share, table::Unit::share); }

std::string number_list(std::vector<uint32_t> numbers) {
    constexpr size_t kLongest = 200;
    std::ranges::sort(numbers);
    std::string list;
    for (size_t first = 0, last = 0; first < numbers.size(); first = ++last) {
        if (list.size() > kLongest) return list + ",…";
        while (last + 1 < numbers.size() && numbers[last + 1] - numbers[last] <= 1) ++last;
        list += fmt::format("{}{}", first > 0 ? "," : "", numbers[first]);
        if (numbers[last] > numbers[first]) list += fmt::format("-{}", numbers[last]);
    }
    return list;
}

std::string some_of(const std::set<std::string>& names) {
    constexpr size_t kMostNamed = 8;
    std::string list;
    size_t named = 0;
    for (const std::string& name : names) {
        if (named == kMostNamed) return fmt::format("{} and {} more", list, names.size() - named);
        list += (named++ > 0 ? ", " : "") + name;
    }
    return list;
}

std::string program_label(const std::vector<std::string>& command) {
    return std::string(settings::program_name(std::span(command)));
}

std::string command_label(const std::vector<std::string>& command) {
    std::string label;
    for (const std::string& argument : command) {
        if (!label.empty()) label += ' ';
        if (!argument.empty() && argument.find_first_of(" \t\n'\"\\$&|;<>()*?`") == std::string::npos) {
            label += argument;
            continue;
        }
        label += '\'';
        for (const char character : argument) label += character == '\'' ? "'\\''" : std::string(1, character);
        label += '\'';
    }
    return label;
}

std::string function_label(const profile::Profile& profile, profile::FunctionId function) {
    return table::without_template_arguments(profile.functions[function].name);
}

std::string rank_label(const profile::Profile& profile, uint32_t rank, std::optional<uint32_t> step) {
    return fmt::format("rank {}", rank) + (step && has_several_steps(profile) ? fmt::format(" of step {}", *step) : "");
}

std::optional<uint32_t> telling_openmp_number(const profile::Profile& profile, uint32_t thread) {
    const profile::Thread& record = profile.threads[thread];
    const auto is_main_opener = [&](const profile::Thread& other) {
        return other.process == record.process && other.main && other.openmp_number == 0;
    };
    const bool is_shared =
        record.openmp_number == 0 && !record.main && std::ranges::any_of(profile.threads, is_main_opener);
    return is_shared ? std::nullopt : record.openmp_number;
}

std::string thread_label(const profile::Profile& profile, uint32_t thread) {
    const profile::Thread& record = profile.threads[thread];
    const profile::Process& process = profile.processes[record.process];
    const bool several_ranks = process.rank && (profile.run.job_size != 1 || has_several_steps(profile));
    const std::string of_rank = several_ranks ? " of " + rank_label(profile, *process.rank, process.step) : "";
    if (const auto number = telling_openmp_number(profile, thread)) return fmt::format("thread {}{}", *number, of_rank);
    if (record.is_remainder()) return record.name + of_rank;
    if (record.main) return "the main thread" + of_rank;
    return fmt::format("thread {}{}{}", record.tid, record.name.empty() ? "" : " (" + record.name + ")", of_rank);
}

std::vector<uint16_t> region_ancestry(const profile::Profile& profile, uint16_t region) {
    std::vector<uint16_t> ancestry;
    for (; region != 0 && ancestry.size() < profile.regions.size(); region = profile.regions[region].parent) {
        ancestry.push_back(region);
    }
    return ancestry;
}

std::string region_path(const profile::Profile& profile, uint16_t region) {
    std::string path;
    for (const uint16_t id : region_ancestry(profile, region)) {
        path.insert(0, profile.regions[id].name + (id == region ? "" : "/"));
    }
    return path;
}

}  // namespace strobo::analysis
