#include "offline/analysis/files.h"

#include <algorithm>
#include <map>
#include <set>

#include "offline/analysis/team_work.h"

namespace strobo::analysis {
namespace {

constexpr std::string_view kNameOfRest = "[unattributed]";

void add_file_amount(FileUse& use, Amount amount, const profile::Label& label, double value) {
    use[amount].seen += value;
    if (label.kind != profile::Label::Kind::file || amount == Amount::syncs) return;
    // A transfer that is not wholly known can have only a call, or only a byte, so either tells of the other too.
    const bool is_input = amount == Amount::reads || amount == Amount::read_bytes;
    if (label.number >= profile::Label::kCallsUnknown) use[is_input ? Amount::reads : Amount::writes].is_whole = false;
    if (label.number >= profile::Label::kBytesUnknown)
        use[is_input ? Amount::read_bytes : Amount::written_bytes].is_whole = false;
}

/// Only a process that was seen to end has read the kernel's totals.
bool process_has_ended(const profile::Profile& profile, uint32_t thread) {
    using Ending = profile::Process::Ending;
    const Ending ending = profile.processes[profile.threads[thread].process].ending;
    return ending == Ending::exited || ending == Ending::replaced_by_exec;
}

/// Those whose rest is more than libc's own messages, or than what it and the loader read for themselves.
std::set<uint32_t> processes_that_bypass_wrappers(const profile::Profile& profile) {
    constexpr double kMostWritten = 256, kMostRead = 1 << 20;
    const auto written = metric_of(profile, Amount::written_bytes), read = metric_of(profile, Amount::read_bytes);
    std::set<uint32_t> processes;
    for (const profile::Thread& thread : profile.threads) {
        for (const profile::Cost& cost : thread.costs) {
            const bool is_much = (cost.metric == written && cost.value > kMostWritten) ||
                                 (cost.metric == read && cost.value > kMostRead);
            if (is_much && profile.labels[cost.label].kind != profile::Label::Kind::file)
                processes.insert(thread.process);
        }
    }
    return processes;
}

/// The path's folder, or the one above it that has `depth` components. Other names stay as they are.
std::string folded_path(const std::string& name, size_t depth) {
    if (!name.starts_with('/')) return name;
    size_t end = 0;
    for (size_t next = 0; depth > 0 && (next = name.find('/', end + 1)) != std::string::npos; --depth) end = next;
    return name.substr(0, end) + "/*";
}

std::vector<FileUse> joined_by_name(std::vector<FileUse> files) {
    std::ranges::stable_sort(files, {}, &FileUse::name);
    std::vector<FileUse> joined;
    for (FileUse& file : files) {
        if (!joined.empty() && joined.back().name == file.name) {
            joined.back().add(file);
        } else {
            joined.push_back(std::move(file));
        }
    }
    return joined;
}

}  // namespace

void FileUse::add(const FileUse& other) {
    for (const Amount amount : kFileAmounts) {
        (*this)[amount].seen += other[amount].seen;
        (*this)[amount].is_whole &= other[amount].is_whole;
    }
    seconds += other.seconds;
    off_cpu_seconds += other.off_cpu_seconds;
    is_lower_bound |= other.is_lower_bound;
    is_mixed_up |= other.is_mixed_up;
}

FileUses file_uses(const Selection& selection, const std::function<bool(const Charge&)>& keeps) {
    const profile::Profile& profile = selection.profile();
    std::map<profile::LabelId, FileUse> by_label;
    FileUses uses{.rest = {std::string(kNameOfRest)}};
    const std::set<uint32_t> bypassing = processes_that_bypass_wrappers(profile);
    const auto visit = [&](profile::MetricId metric, const auto& add) {
        for (const uint32_t thread : selection.threads()) {
            // A helper thread that waits for ever on a pipe costs the job nothing.
            if (metric == profile::kOffCpuTime && profile.threads[thread].helper) continue;
            const bool is_lower_bound =
                !process_has_ended(profile, thread) || bypassing.contains(profile.threads[thread].process);
            for (const Charge& charge : selection.charges(thread, metric)) {
                // A wait for a CPU is not the file's doing.
                if (is_queuing(profile, charge.activity) || (keeps && !keeps(charge))) continue;
                const bool is_of_file = profile.labels[charge.label].kind == profile::Label::Kind::file;
                FileUse& use = is_of_file ? by_label[charge.label] : uses.rest;
                use.is_lower_bound |= is_lower_bound;
                add(use, charge);
            }
        }
    };
    visit(profile::kCpuTime, [](FileUse& use, const Charge& charge) { use.seconds += charge.tally; });
    visit(profile::kOffCpuTime, [](FileUse& use, const Charge& charge) {
        use.seconds += charge.tally;
        use.off_cpu_seconds += charge.tally.value;
    });
    for (const Amount amount : kFileAmounts) {
        const auto metric = metric_of(profile, amount);
        if (!metric) continue;
        visit(*metric, [&](FileUse& use, const Charge& charge) {
            add_file_amount(use, amount, profile.labels[charge.label], charge.tally.value);
        });
    }

    for (size_t id = 0; id < profile.labels.size(); ++id) {
        const profile::Label& label = profile.labels[id];
        if (label.kind != profile::Label::Kind::file || label.number != profile::Label::kMixedUp) continue;
        FileUse& use = by_label[static_cast<profile::LabelId>(id)];
        use.is_mixed_up = true;
        use.figures.fill({.is_whole = false});
    }

    bool knows_rest =
        std::ranges::all_of(selection.threads(), [&](uint32_t id) { return process_has_ended(profile, id); });
    for (auto& [label, use] : by_label) {
        use.name = profile.labels[label].name;
        if (use.name == kNameOfRest) {
            knows_rest = false;
        } else {
            uses.files.push_back(std::move(use));
        }
    }
    uses.files = joined_by_name(std::move(uses.files));
    uses.rest.seconds = {};
    uses.rest.off_cpu_seconds = 0;
    // The kernel doesn't count syncs.
    for (const Amount amount : kFileAmounts) uses.rest[amount].is_whole = knows_rest && amount != Amount::syncs;
    return uses;
}

void fold_by_folder(std::vector<FileUse>& files, size_t most_files, size_t most_folders) {
    if (files.size() <= most_files) return;
    const std::span others = std::span(files).subspan(most_files);
    const auto fits = [&](size_t depth) {
        std::set<std::string> folders;
        return std::ranges::all_of(others, [&](const FileUse& file) {
            folders.insert(folded_path(file.name, depth));
            return folders.size() <= most_folders;
        });
    };
    size_t depth = 0;
    for (const FileUse& file : others) depth = std::max<size_t>(depth, std::ranges::count(file.name, '/'));
    while (depth > 0 && !fits(depth)) --depth;
    for (FileUse& file : others) file.name = folded_path(file.name, depth);
    files = joined_by_name(std::move(files));
}

}  // namespace strobo::analysis
