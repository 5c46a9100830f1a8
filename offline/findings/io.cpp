// Time spent reading and writing, on the CPU and off it.

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <algorithm>
#include <cmath>

#include "offline/analysis/breakdown.h"
#include "offline/analysis/files.h"
#include "offline/analysis/formatting.h"
#include "offline/analysis/labels.h"
#include "offline/findings/costly_code.h"
#include "offline/findings/rules.h"
#include "offline/table/formats.h"

namespace strobo::findings {
namespace {

/// Among several processes, a wait on a pipe is one for the others. A wait that has not ended, or that is in format 1,
/// has no file. So the rest counts only as far as no other process of the job was working meanwhile.
double share_of_blocking_that_is_io(const Job& job, const Crew& crew, const Lane& lane,
                                    const analysis::Charge& charge) {
    const auto& last = job.profile.threads[lane.threads.back()].last_place;
    const bool is_open = charge.label == 0 && last && last->node == charge.node;
    if (job.crews().size() > 1 && (!job.stacks[charge.node].has_own_code || job.waits_on_pipe(charge) || is_open))
        return 0;
    return lane.blocked_in_io > crew.others_busy ? 1 - crew.others_busy / lane.blocked_in_io : 0;
}

/// Ranks wait for each other in a collective call, so only the time of the one that waited least is I/O for certain.
void add_collective_io(const Job& job, const Crew& crew, CostlyCode& code) {
    const Lane* least = nullptr;
    std::vector<const Lane*> callers;
    for (const auto lanes : crew.by_rank()) {
        callers.push_back(&*std::ranges::max_element(lanes, {}, &Lane::mpi_shared_io));
        if (least == nullptr || callers.back()->mpi_shared_io < least->mpi_shared_io) least = callers.back();
    }
    if (least == nullptr || !crew.has_all_ranks || !job.is_whole()) return;
    const double seconds = least->mpi_shared_io - seconds_stalled(callers);
    if (seconds <= 0) return;
    code.saving += crew.weight() * seconds;
    code.seconds += crew.weight() * seconds;
    const auto ranks = static_cast<double>(callers.size());
    for (const uint32_t thread : least->threads) {
        for (const analysis::Charge& charge : job.selection.charges(thread, profile::kWallTime)) {
            if (job.stacks[charge.node].mpi_call != MpiCallKind::shared_io) continue;
            code.tally += charge.tally.scaled(ranks);
            code.by_node[charge.node] += charge.tally.value * ranks;
        }
    }
}

const char* advice_on_io(std::string_view call) {
    const auto has = [&](std::string_view part) { return call.find(part) != std::string_view::npos; };
    if (has("flush") || (has("filebuf") && has("sync")))
        return "Flush less often. In C++, end lines with '\\n' and not with std::endl.";
    if (has("sync")) return "Sync once at the end or at each checkpoint, and not after every write.";
    if (has("printf") || has("scanf") || has("_gfortran_transfer") || has("strto") || has("atof") ||
        has("::_M_insert") || has("::_M_extract") || has("::num_"))
        return "Move less data as text: use a binary format, with a whole array in each call.";
    if (has("open") || has("close") || has("stat")) return "Open each file once and keep it open, or use fewer files.";
    if (has("get")) return "Check that it is not waiting on stdin or a pipe, and read large files in blocks.";
    if (has("read") || has("underflow"))
        return "Read the data once and in large blocks, or from a faster source such as a local disk.";
    return "Write less often and in larger blocks, or to a faster file system such as a local disk.";
}

/// Libraries such as HDF5 compress inside their calls, and no faster disk would help with that.
bool is_mostly_compression(const Job& job, const CostlyCode& code) {
    constexpr std::string_view kLibraries[] = {"libz", "libsz", "libaec", "libblosc", "liblz", "libbz2"};
    double compressing = 0;
    for (const auto& [node, seconds] : code.by_node) {
        const std::string& module = job.profile.modules[job.profile.function_at(node).module].name;
        const auto is_it = [&](std::string_view library) { return module.starts_with(library); };
        compressing += std::ranges::any_of(kLibraries, is_it) ? seconds : 0;
    }
    return 2 * compressing > code.tally.value;
}

/// The file that has most of the time in the caller's calls. Formatting takes its time outside those, and the file is
/// then the one that has most of the caller's bytes.
std::optional<analysis::FileUse> costliest_file(const Job& job, const CostlyCode& code,
                                                const std::optional<Place>& caller) {
    std::map<profile::NodeId, bool> is_of_caller;
    const auto keeps = [&](const analysis::Charge& charge) {
        const profile::NodeId own = job.stacks[charge.node].own;
        if (!caller || own == 0) {
            // Calls on pipes and sockets are counted without their stacks.
            return !caller || job.selection.root_of(charge.node) == profile::Node::kStacklessRoot;
        }
        const auto [known, is_new] = is_of_caller.try_emplace(own);
        if (is_new) known->second = Place::of_call(job.profile, own).function == caller->function;
        return known->second;
    };
    std::vector<analysis::FileUse> files = analysis::file_uses(job.selection, keeps).files;
    double seconds = 0;
    for (const analysis::FileUse& file : files) seconds += file.seconds.value;
    constexpr double kTellingShare = 0.1;
    const bool goes_by_time = seconds >= kTellingShare * code.tally.value;
    // Without stacks, only its time can tie a pipe to the caller.
    if (!goes_by_time) std::erase_if(files, [](const analysis::FileUse& file) { return file.name.starts_with('['); });
    // Time that no file has is in calls such as open and stat, unless a language's runtime was formatting.
    const bool is_formatting = std::ranges::any_of(code.by_node, [&](const auto& entry) {
        const profile::NodeId node = job.stacks[entry.first].entry;
        return node != 0 && !job.profile.modules[job.profile.function_at(node).module].name.starts_with("libc.");
    });
    if (files.empty() || (!goes_by_time && !is_formatting)) return std::nullopt;
    const auto cost = [&](const analysis::FileUse& file) { return goes_by_time ? file.seconds.value : file.bytes(); };
    const analysis::FileUse& costliest = *std::ranges::max_element(files, {}, cost);
    if (costliest.is_mixed_up) return std::nullopt;
    // Among many alike, a sample or two single one out by chance.
    constexpr double kFewestSamples = 3;
    if (goes_by_time && costliest.seconds.samples < kFewestSamples && 2 * costliest.seconds.exact < cost(costliest))
        return std::nullopt;
    // Its figures are those of all callers, as --by file has them: one function may write, and another sync.
    const std::vector<analysis::FileUse> whole = analysis::file_uses(job.selection).files;
    return *std::ranges::find(whole, costliest.name, &analysis::FileUse::name);
}

/// "1,000 writes of 17 B on average", or nothing if there were none or their bytes are not known.
std::string transfers_label(analysis::FileUse::Figure calls, analysis::FileUse::Figure bytes, const char* noun) {
    if (calls.seen < 1 || !bytes.is_whole) return "";
    return fmt::format("{}{} of {}{} on average", calls.is_whole ? "" : "at least ",
                       analysis::counted(std::llround(calls.seen), noun), calls.is_whole ? "" : "at most ",
                       table::cell_text(std::round(bytes.seen / calls.seen), table::Unit::bytes));
}

std::string sentence_about(const analysis::FileUse& file) {
    using analysis::Amount;
    std::vector<std::string> parts = {transfers_label(file[Amount::writes], file[Amount::written_bytes], "write"),
                                      transfers_label(file[Amount::reads], file[Amount::read_bytes], "read")};
    if (file[Amount::reads].seen > file[Amount::writes].seen) std::swap(parts[0], parts[1]);
    if (const double syncs = file[Amount::syncs].seen; syncs >= 1)
        parts.push_back(analysis::counted(std::llround(syncs), "sync"));
    std::erase(parts, "");
    return fmt::format(" The costliest file is {}{}{}.", file.name, parts.empty() ? "" : ", with ",
                       fmt::join(parts, " and "));
}

bool is_in_conversion(const Job& job, profile::NodeId node) {
    const Stack& stack = job.stacks[node];
    return stack.library == profile::CodeKind::io && stack.entry != 0 &&
           profile::only_converts_text(job.profile.function_at(stack.entry).name);
}

bool makes_text(const Job& job, profile::NodeId conversion) {
    return job.profile.function_at(job.stacks[conversion].entry).name.find("printf") != std::string::npos;
}

/// Text that sprintf makes, or that strtod reads, belongs to I/O only if the job moves about that much.
bool converted_text_is_moved(const Job& job, bool is_output) {
    double bytes = 0;
    const auto amount = is_output ? analysis::Amount::written_bytes : analysis::Amount::read_bytes;
    if (const auto metric = analysis::metric_of(job.profile, amount))
        bytes = job.selection.figure_of(job.selection.threads(), *metric).value;
    const auto times = analysis::costs_by_node(job.selection, profile::kCpuTime, analysis::Stacks::as_recorded);
    double seconds = 0;
    for (profile::NodeId node = profile::Node::kFirst; node < times.size(); ++node) {
        if (!times[node].empty() && is_in_conversion(job, node) && makes_text(job, node) == is_output)
            seconds += times[node].value;
    }
    return bytes >= analysis::kSlowestConversion * seconds;
}

}  // namespace

std::optional<Finding> io(const Job& job) {
    std::optional<bool> input_is_read, output_is_written;
    const bool has_activity_io = activity_named(job.profile.activities, profile::kIoName).has_value();
    CostlyCode code = costly_code(job, [&](const Crew& crew, const Lane& lane, const analysis::Charge& charge) {
        const Stack& stack = job.stacks[charge.node];
        if (stack.library != profile::CodeKind::io) return 0.0;
        if (is_in_conversion(job, charge.node)) {
            const bool is_output = makes_text(job, charge.node);
            std::optional<bool>& text_is_moved = is_output ? output_is_written : input_is_read;
            if (!text_is_moved) text_is_moved = converted_text_is_moved(job, is_output);
            if (!*text_is_moved) return 0.0;
        } else if (has_activity_io && charge.activity == profile::kCompute) {
            return 0.0;
        }
        return charge.tally.samples > 0 ? 1 : share_of_blocking_that_is_io(job, crew, lane, charge);
    });
    for (const Crew& crew : job.crews()) add_collective_io(job, crew, code);
    if (!code.is_notable(job)) return std::nullopt;
    const std::vector<Place> callers = code.callers(job);
    const std::string call = code.main_entry(job);
    if (is_mostly_compression(job, code)) {
        return Finding{"io", code.saving, first_of(callers),
                       fmt::format("{} in I/O{}, most of it in compressing or expanding the data.",
                                   code.seconds_label(), from_callers(callers)),
                       "Use a lower level of compression, a faster method, or none."};
    }
    const std::optional<analysis::FileUse> file = costliest_file(job, code, first_of(callers));
    const bool waits_on_pipe = file && file->name == "[pipes]" && 2 * file->off_cpu_seconds > file->seconds.value;
    return Finding{"io", code.saving, first_of(callers),
                   fmt::format("{} in I/O{}, above all in {}{}.{}", code.seconds_label(),
                               profile::only_converts_text(call) ? " and its text" : "", call, from_callers(callers),
                               file ? sentence_about(*file) : ""),
                   waits_on_pipe ? "The program at the other end of the pipe sets the pace: profile that too."
                                 : advice_on_io(call)};
}

}  // namespace strobo::findings
