#include "offline/stat/rows.h"

#include <algorithm>
#include <set>

#include "runtime/hosted/machine/text.h"

namespace strobo::stat {
namespace {

using exact::Channel;

/// The kernel splits time into user, system and idle by its ticks. Fewer than this are too coarse for a frequency.
constexpr double kShortestTickedSeconds = 0.25;

class Stretch {
public:
    Stretch(const Session& session, const Snapshot& before, const Snapshot& after)
        : session_(session), before_(before), after_(after), deltas_(session.channels().size()) {
        for (size_t index = 0; index < deltas_.size(); index++) {
            deltas_[index].add(before.readings[index], after.readings[index]);
        }
    }

    [[nodiscard]] Place place(std::string name, const std::function<bool(const Channel&)>& includes,
                              const std::vector<int>& cpus) const {
        Place place{std::move(name)};
        const auto channels = session_.channels();
        const auto included = [&](size_t index) { return includes(channels[index]); };
        for (size_t event = 0; event < session_.wanted().size(); event++) {
            const exact::Estimate found = estimate(event, channels, deltas_, included);
            place.sums.events.push_back(found.value);
            place.counted_shares.push_back(found.value ? std::optional(found.counted_share) : std::nullopt);
            if (found.impossible) place.impossible_events.insert(event);
        }
        place.sums.seconds = seconds(included);
        if (!cpus.empty()) add_busy_time(place.sums, cpus);
        return place;
    }

private:
    /// A node's counters are read one after another, so their own times fit them better than the snapshots' do.
    [[nodiscard]] double seconds(const std::function<bool(size_t)>& included) const {
        double sum = 0;
        double count = 0;
        for (size_t index = 0; index < deltas_.size() && !session_.counts_program(); index++) {
            if (!included(index) || deltas_[index].lost) continue;
            sum += static_cast<double>(deltas_[index].enabled) * 1e-9;
            count++;
        }
        return count > 0 ? sum / count : std::chrono::duration<double>(after_.time - before_.time).count();
    }

    void add_busy_time(exact::Sums& sums, const std::vector<int>& cpus) const {
        sums.cpus = static_cast<double>(cpus.size());
        double busy = 0;
        for (const int cpu : cpus) {
            if (!before_.ticks.contains(cpu) || !after_.ticks.contains(cpu)) return;
            const Ticks& first = before_.ticks.at(cpu);
            const Ticks& last = after_.ticks.at(cpu);
            if (last.all <= first.all) return;
            busy += sums.seconds * static_cast<double>(last.user + last.kernel - first.user - first.kernel) /
                    static_cast<double>(last.all - first.all);
        }
        sums.cpu_seconds = busy;
        if (busy >= kShortestTickedSeconds) sums.counted_seconds = busy;
    }

    const Session& session_;
    const Snapshot& before_;
    const Snapshot& after_;
    std::vector<exact::Delta> deltas_;
};

void add_program_time(Place& total, const Session& session, const std::optional<rusage>& usage) {
    exact::Sums& sums = total.sums;
    if (usage) sums.cpu_seconds = seconds_of(usage->ru_utime) + seconds_of(usage->ru_stime);
    for (size_t index = 0; index < sums.events.size(); index++) {
        const events::Event& event = session.wanted()[index].event;
        if (usage && session.from_usage(index)) {
            sums.events[index] = static_cast<double>(count_in(*usage, event.usage));
            total.counted_shares[index] = 1;
        }
        // Like the other counters, and unlike getrusage, it follows children that nobody waited for.
        if (machine::lower_case(event.name) == "task-clock" && sums.events[index]) {
            sums.cpu_seconds = *sums.events[index] * 1e-9;
        }
    }
    if (!session.user_mode_only()) {
        sums.counted_seconds = sums.cpu_seconds;
    } else if (usage && seconds_of(usage->ru_utime) >= kShortestTickedSeconds) {
        sums.counted_seconds = seconds_of(usage->ru_utime);
    }
}

std::map<int, std::vector<int>> cpus_by_socket(const machine::Topology& topology) {
    std::map<int, std::vector<int>> sockets;
    for (const machine::Cpu& cpu : topology.cpus) sockets[cpu.socket].push_back(cpu.number);
    return sockets;
}

/// In the order of their numbers: uncore_cha_2 before uncore_cha_10.
std::vector<std::string> boxes_of(std::span<const Channel> channels) {
    std::set<std::tuple<std::string, size_t, std::string>> ordered;
    for (const Channel& channel : channels) {
        const std::string& box = channel.box;
        if (channel.uncore) ordered.emplace(box.substr(0, box.find_last_not_of("0123456789") + 1), box.size(), box);
    }
    std::vector<std::string> boxes;
    boxes.reserve(ordered.size());
    for (const auto& [family, length, box] : ordered) boxes.push_back(box);
    return boxes;
}

std::vector<Place> socket_rows(const Session& session, const Stretch& stretch, bool by_box) {
    std::vector<Place> rows;
    for (const auto& [socket, cpus] : cpus_by_socket(session.topology())) {
        const auto on_socket = [&all = cpus](const Channel& channel) {
            return std::ranges::binary_search(all, channel.cpu);
        };
        const size_t first = rows.size();
        if (!by_box) rows.push_back(stretch.place(std::to_string(socket), on_socket, cpus));
        for (const std::string& box : by_box ? boxes_of(session.channels()) : std::vector<std::string>()) {
            const auto in_box = [&](const Channel& channel) { return channel.box == box && on_socket(channel); };
            if (std::ranges::any_of(session.channels(), in_box)) rows.push_back(stretch.place(box, in_box, {}));
        }
        for (size_t row = first; row < rows.size(); row++) rows[row].socket = socket;
    }
    return rows;
}

}  // namespace

double seconds_of(const timeval& time) {
    return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) * 1e-6;
}

Figures figures_between(const Session& session, Split split, const Snapshot& before, const Snapshot& after,
                        const std::optional<rusage>& usage) {
    const Stretch stretch(session, before, after);
    Figures figures;
    std::vector<int> all_cpus;
    for (const machine::Cpu& cpu : session.topology().cpus) {
        if (split != Split::program) all_cpus.push_back(cpu.number);
        if (split != Split::cpu) continue;
        const auto on_cpu = [&](const Channel& channel) { return channel.cpu == cpu.number && !channel.uncore; };
        Place& row = figures.rows.emplace_back(stretch.place(std::to_string(cpu.number), on_cpu, {cpu.number}));
        row.socket = cpu.socket;
        row.core = cpu.core;
    }
    if (split == Split::socket || split == Split::box)
        figures.rows = socket_rows(session, stretch, split == Split::box);
    figures.total = stretch.place(
        "total", [](const Channel& /*any*/) { return true; }, all_cpus);
    if (split == Split::program) add_program_time(figures.total, session, usage);
    return figures;
}

}  // namespace strobo::stat
