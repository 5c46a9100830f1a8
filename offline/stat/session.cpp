#include "offline/stat/session.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "runtime/hosted/machine/text.h"

namespace strobo::stat {
namespace {

perf::Modes widest_modes() {
    const auto attributes = attributes_for(perf::software_event(PERF_COUNT_SW_DUMMY), perf::Modes::both);
    return perf::Counter(attributes).error() == 0 ? perf::Modes::both : perf::Modes::user;
}

/// A node has a descriptor for each event on each CPU. The program has been forked, and keeps its own limit.
void allow_all_descriptors() {
    rlimit limit{};
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
}

bool has_channel(std::span<const exact::Channel> channels, size_t event) {
    return std::ranges::find(channels, event, &exact::Channel::event) != channels.end();
}

}  // namespace

Session::Session(Setup setup)
    : setup_(std::move(setup)),
      modes_(counts_program() ? widest_modes() : perf::Modes::both),
      from_usage_(wanted().size()) {
    if (topology_.cpus.empty() && !counts_program()) {
        throw std::runtime_error(fmt::format("{} lists no CPUs. Mount sysfs there.", perf::sysfs_root()));
    }
    allow_all_descriptors();
    if (setup_.program) {
        auto faults = attributes_for(perf::software_event(PERF_COUNT_SW_PAGE_FAULTS), perf::Modes::user);
        faults.disabled = faults.enable_on_exec = 1;
        first_faults_ = perf::Counter(faults, *setup_.program);
    }
    std::vector<size_t> events(wanted().size());
    std::iota(events.begin(), events.end(), 0);
    if (setup_.sources == Sources::msr) {
        open_registers(events);
        std::erase_if(events, [&](size_t event) {
            return has_channel(registers_->channels(), event) || registers_->failures().contains(event);
        });
    }
    for (const size_t event : events) open_perf(event);
    if (setup_.sources == Sources::automatic && setup_.uncore) {
        std::erase_if(events, [&](size_t event) {
            // A CPU's clocks say nothing about one program.
            return !perf_failures_.contains(event) || (counts_program() && wanted()[event].event.unit != "Joules");
        });
        if (!events.empty()) open_registers(events);
    }
    channels_.assign(perf_.channels().begin(), perf_.channels().end());
    if (registers_) std::ranges::copy(registers_->channels(), std::back_inserter(channels_));
    refuse_gaps();
}

void Session::open_perf(size_t event) {
    const exact::Wanted& one = wanted()[event];
    if (one.unresolved) {
        perf_failures_[event] = one.unresolved->what();
        return;
    }
    if (one.event.node_wide() && !setup_.uncore) return;
    // Only getrusage sees these events in kernel mode, and its figures come when the program has ended. A time series
    // therefore has only the faults of user mode.
    const bool has_usage = counts_program() && one.event.usage != perf::Usage::none;
    from_usage_[event] = has_usage && user_mode_only() && (!setup_.series || one.event.usage == perf::Usage::switches);
    if (from_usage_[event]) return;

    exact::Target target{exact::Target::Kind::cpus, modes_};
    if (setup_.program) target = {exact::Target::Kind::program, modes_, *setup_.program};
    for (const machine::Cpu& cpu : topology_.cpus) target.cpus.push_back(cpu.number);
    const auto error = perf_.add(event, one.event, target);
    from_usage_[event] = error && has_usage;
    if (error && !has_usage) perf_failures_[event] = error->what();
}

void Session::open_registers(const std::vector<size_t>& candidates) {
    registers_.emplace(wanted(), candidates, topology_, setup_.sources == Sources::msr);
}

std::string Session::problem(size_t event) const {
    if (withheld_.contains(event) && !from_usage(event)) {
        return "perf_event: the kernel doesn't count a program that is setuid or has capabilities; count a plain copy.";
    }
    const bool failed_in_registers = registers_ && registers_->failures().contains(event);
    if (!failed_in_registers && (from_usage_[event] || has_channel(channels_, event))) return {};
    std::string text;
    if (perf_failures_.contains(event)) text = fmt::format("perf_event: {}.", perf_failures_.at(event));
    if (failed_in_registers) text += (text.empty() ? "" : "\n") + registers_->failures().at(event);
    return text.empty() ? "the first rank on this node counts it." : text;
}

void Session::refuse_gaps() const {
    using events::EventError;
    std::vector<std::optional<EventError>> problems(wanted().size());
    std::string all;
    for (size_t event = 0; event < wanted().size(); event++) {
        const std::string text = problem(event);
        const bool left_to_another_rank = !setup_.uncore && !perf_failures_.contains(event);
        if (text.empty() || left_to_another_rank) continue;
        problems[event].emplace(EventError::Kind::unavailable, text);
        for (const std::string_view line : machine::split(text, "\n")) {
            if (all.find(line) == std::string::npos) all.append("\n").append(line);
        }
    }
    require_counted(wanted(), problems);
    if (channels_.empty() && !counts_program()) throw std::runtime_error("can't count this node's CPUs:" + all);
}

std::vector<std::string> Session::source_names() const {
    std::vector<std::string> names;
    if (perf_.size() > 0) names.emplace_back("perf_event");
    if (registers_ && !registers_->channels().empty()) names.push_back(registers_->name());
    if (counts_program()) names.emplace_back("getrusage");
    return names;
}

// The kernel takes the counters off a program that gains privileges, before its first instruction. Any other
// program takes a page fault to reach that.
void Session::drop_withheld(Snapshot& snapshot) {
    withheld_.clear();
    if (const auto faults = first_faults_.read(); !faults || faults->value > 0) return;
    for (size_t index = 0; index < perf_.size(); index++) {
        std::optional<perf::Reading>& reading = snapshot.readings[index];
        if (channels_[index].cpu >= 0 || !reading) continue;
        reading.reset();
        withheld_.insert(channels_[index].event);
    }
}

bool Session::from_usage(size_t event) const {
    return from_usage_[event] || (withheld_.contains(event) && wanted()[event].event.usage != perf::Usage::none);
}

Snapshot Session::take() {
    Snapshot snapshot;
    snapshot.time = one_moment_.read([&] {
        snapshot.readings.clear();
        for (size_t channel = 0; channel < perf_.size(); channel++) snapshot.readings.push_back(perf_.read(channel));
        if (registers_) std::ranges::copy(registers_->read(), std::back_inserter(snapshot.readings));
    });
    if (counts_program() && std::exchange(begun_, true)) drop_withheld(snapshot);
    if (!counts_program()) snapshot.ticks = read_ticks();
    return snapshot;
}

}  // namespace strobo::stat
