#include "offline/stat/series.h"

#include <fmt/core.h>

#include <charconv>
#include <nlohmann/json.hpp>

#include "offline/table/text.h"
#include "runtime/hosted/machine/text.h"

namespace strobo::stat {

Clock::duration parse_duration(const std::string& text, const std::string& option) {
    constexpr double kShortest = 0.01;
    constexpr double kLongest = 365 * 86400.0;
    const std::map<std::string, double> units{{"", 1}, {"s", 1}, {"ms", 1e-3}, {"m", 60}, {"min", 60}, {"h", 3600}};
    const std::string_view word = machine::trimmed(text);
    double number = 0;
    const auto [end, error] = std::from_chars(word.begin(), word.end(), number);
    const auto unit = units.find(machine::lower_case(machine::trimmed({end, word.end()})));
    const double seconds = error == std::errc() && unit != units.end() ? number * unit->second : 0;
    if (seconds >= kShortest && seconds <= kLongest) {
        return std::chrono::round<Clock::duration>(std::chrono::duration<double>(seconds));
    }
    throw std::runtime_error(
        fmt::format("{} '{}' is not a time from 10 ms to a year. Give seconds, such as 0.5, or "
                    "add a unit: 100ms, 5m or 1h.",
                    option, table::printable(text)));
}

Snapshot follow(Session& session, Watch& watch, const Schedule& schedule, const Snapshot& first,
                const std::function<void(const Snapshot&, const Snapshot&)>& on_interval) {
    const auto never = Clock::time_point::max();
    const Clock::time_point end = schedule.duration ? first.time + *schedule.duration : never;
    Clock::time_point due = schedule.interval ? first.time + *schedule.interval : never;
    Snapshot previous = first;
    for (uint64_t readings = 0;;) {
        const bool over = watch.wait_until(std::min({end, due, Clock::now() + msr::Meter::kPollPeriod}));
        Snapshot latest = session.take();
        const bool last = over || latest.time >= end;
        if (schedule.interval && (last || latest.time >= due)) {
            on_interval(previous, latest);
            previous = latest;
            readings++;
            due += *schedule.interval * (1 + std::max(Clock::now() - due, Clock::duration()) / *schedule.interval);
        }
        if (last || readings == schedule.readings) return latest;
    }
}

Output::Output(const std::string& path, std::FILE* usual)
    : path_(path), owned_(nullptr, std::fclose), stream_(path == "-" ? stdout : usual) {
    if (path.empty() || path == "-") return;
    // An earlier result stays until there is something to replace it with.
    owned_.reset(std::fopen(path.c_str(), "ae"));
    stream_ = owned_.get();
    if (!owned_) error_ = errno;
    check();
}

void Output::write(const std::string& text) {
    // Devices and pipes can't be emptied, and /dev/stdout must not be.
    const bool empties = owned_ && !std::exchange(emptied_, true) && !path_.starts_with("/dev/");
    if (empties && ftruncate(fileno(stream_), 0) != 0 && errno != EINVAL) error_ = errno;
    if (std::fwrite(text.data(), 1, text.size(), stream_) != text.size() || std::fflush(stream_) != 0) error_ = errno;
}

void Output::check() const {
    if (error_ == 0) return;
    throw std::system_error(
        error_, std::generic_category(),
        path_.empty() || path_ == "-" ? "can't write the output" : fmt::format("can't write '{}'", path_));
}

std::string JsonSeries::element(const nlohmann::ordered_json& value) {
    std::string line = table::json_text(value, -1);
    line.pop_back();
    return (std::exchange(begun_, true) ? ",\n  " : fmt::format("{{\n \"{}\": [\n  ", key_)) + line;
}

std::string JsonSeries::end(const nlohmann::ordered_json& rest) const {
    const std::string text = table::json_text(rest);
    return begun_ ? "\n ]," + text.substr(1) : text;
}

}  // namespace strobo::stat
