#include "collector/store/process_record.h"

#include <sys/utsname.h>

#include "collector/files/file_work.h"
#include "collector/sampled_counts/thread_counters.h"
#include "collector/store/host_record.h"
#include "collector/system/architecture.h"
#include "collector/system/calibration.h"
#include "collector/system/environment.h"
#include "collector/system/libc.h"
#include "collector/system/link_maps.h"
#include "collector/system/memory.h"
#include "collector/system/this_process.h"
#include "runtime/safe/format/schema.h"

namespace strobo::collector {
namespace {

using format::ProcessField;

constexpr size_t kMaxCommandBytes = size_t{32} * 1024;

/// The fields that a forked child shares with its parent.
alignas(kLargeGlobal) char shared_field_bytes[2 * kMaxCommandBytes];
std::string_view shared_fields;
/// Finding out about the host is slow, and a report needs only these processes' answers.
bool speaks_of_host;

struct Beginning {
    long parent_pid;
    Nanoseconds time, cpu, cpu_at_launch, loading;
    bool forked;
} beginning;

void encode_command(format::Message& message, std::span<char* const> arguments) noexcept {
    constexpr size_t kFieldOverhead = 4;
    size_t bytes = 0;
    for (const std::string_view argument : arguments) {
        bytes += argument.size() + kFieldOverhead;
        message.text(ProcessField::argument, bytes <= kMaxCommandBytes ? argument : "...");
        if (bytes > kMaxCommandBytes) return;
    }
}

/// A generous bound. Nothing tells the CPU time of an exec from that of a program before it that was never seen.
Nanoseconds bound_on_loading() noexcept {
    Nanoseconds objects = 0, lookups = 0, fixes = 0;
    for (const link_map* object = _r_debug.r_map; object != nullptr; object = object->l_next, ++objects) {
        const auto entries = [&](ElfW(Sxword) size) {
            return static_cast<Nanoseconds>(dynamic_value(object->l_ld, size) / sizeof(ElfW(Rela)));
        };
        const auto relative = static_cast<Nanoseconds>(dynamic_value(object->l_ld, DT_RELACOUNT));
        fixes += relative;
        lookups += entries(DT_RELASZ) - relative + entries(DT_PLTRELSZ);
    }
    constexpr Nanoseconds kExec = 15 * kMillisecond, kObject = 2 * kMillisecond, kFix = 200, kLookup = 1000,
                          kProbe = 50;
    return kExec + objects * kObject + fixes * kFix + lookups * (kLookup + objects * kProbe);
}

}  // namespace

void describe_process(const ProcessFacts& facts) noexcept {
    using enum ProcessField;
    const bool opened_run = facts.run.opener.pid == this_process.pid;
    const settings::HandOver own =
        facts.run.hand_over.pid == this_process.pid ? facts.run.hand_over : settings::HandOver{};
    beginning = {raw_call(SYS_getppid),
                 read_clock(CLOCK_REALTIME) - this_process.age(),
                 facts.cpu_at_start,
                 opened_run ? facts.run.opener.cpu : 0,
                 calibration::kLoading + own.collector_cpu,
                 false};
    counts_at_launch = {own.minor_faults, own.major_faults, own.switches};

    format::Message message(shared_field_bytes);
    utsname system{};
    raw_call(SYS_uname, &system);
    message.text(host, system.nodename);
    if (facts.placement.rank) message.number(rank, *facts.placement.rank);
    if (facts.placement.size) message.number(job_size, *facts.placement.size);
    if (facts.placement.step) message.number(step, *facts.placement.step);
    if (!facts.placement.launcher.empty()) message.text(launcher, facts.placement.launcher);
    if (!facts.settings.ranks.empty()) message.text(rank_list, facts.settings.ranks);
    speaks_of_host = opened_run || facts.placement.rank;
    if (speaks_of_host) message.text(ProcessField::cpu_model, collector::cpu_model().view());
    message.number(rate, facts.settings.rate);
    message.number(tick, kernel_tick());
    message.number(most_loading, bound_on_loading());
    message.number(wall_clock, facts.settings.wall_clock ? 1 : 0);
    message.number(stacks, facts.settings.stacks ? 1 : 0);
    message.text(source, facts.source);
    message.number(amounts, kAmountsOfFiles);
    message.text(written_by, STROBO_VERSION);
    for (const std::string_view name : facts.events) message.text(event, name);
    for (const std::string_view text : facts.notes) {
        if (!text.empty()) message.text(note, text);
    }
    encode_variables(program_environment(), message);
    encode_command(message, facts.arguments);
    shared_fields = message.bytes();
    // The collector's usual start sets this first.
    if (!libc_clock_works) counts_after_early_start = KernelCounts::now();
}

bool this_process_speaks_of_host() noexcept { return speaks_of_host && !beginning.forked; }

void describe_host(const FileAccess& access) noexcept {
    if (!speaks_of_host) return;
    format::Message message({shared_field_bytes + shared_fields.size(), std::end(shared_field_bytes)});
    encode_host(access, message);
    if (!message.overflowed()) shared_fields = {shared_field_bytes, shared_fields.size() + message.bytes().size()};
}

void describe_forked_process(Nanoseconds cpu_at_start) noexcept {
    beginning = {raw_call(SYS_getppid), read_clock(CLOCK_REALTIME), cpu_at_start, 0, 0, true};
    // Nearly all that a child has counted by now is the collector's doing.
    counts_at_start = counts_at_launch = {};
}

void encode_process(format::Message& message) noexcept {
    using enum ProcessField;
    message.append(shared_fields);
    message.number(pid, this_process.pid);
    message.number(parent_pid, beginning.parent_pid);
    message.number(start_time, beginning.time);
    message.number(cpu_at_start, beginning.cpu);
    message.number(cpu_at_launch, beginning.cpu_at_launch);
    message.number(loading_cost, beginning.loading);
    message.number(forked, beginning.forked ? 1 : 0);
    for (size_t column = 0; column < event_names().size(); ++column) {
        message.number(count_at_start, counts_at_start.of_event(column).value_or(-1) + 1);
        message.number(count_at_launch, counts_at_launch.of_event(column).value_or(-1) + 1);
    }
}

}  // namespace strobo::collector
