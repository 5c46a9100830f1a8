#pragma once
// Taking readings at an interval, and printing them as they come.

#include <cstdio>
#include <functional>
#include <memory>

#include "offline/stat/session.h"
#include "offline/stat/watch.h"
#include "offline/table/formats.h"

namespace strobo::stat {

/// "2", "0.5s", "100ms", "5m" or "1h". Throws, naming `option`, for anything else.
Clock::duration parse_duration(const std::string& text, const std::string& option);

struct Schedule {
    std::optional<Clock::duration> interval;
    std::optional<Clock::duration> duration;
    std::optional<uint64_t> readings;
};

/// Waits for the end of the schedule or of the watch, and returns the last snapshot. With an interval, calls
/// `on_interval` with each pair of snapshots, the last and shorter one too.
Snapshot follow(Session& session, Watch& watch, const Schedule& schedule, const Snapshot& first,
                const std::function<void(const Snapshot&, const Snapshot&)>& on_interval);

/// A file or standard stream that is opened before counting starts, and written to as it goes on.
class Output {
public:
    /// "-" is stdout, and an empty path is `usual`. Throws if the file can't be opened.
    Output(const std::string& path, std::FILE* usual);

    [[nodiscard]] table::Style style() const { return table::Style::of(fileno(stream_)); }
    /// Keeps a failure for `check`: a program may still be running.
    void write(const std::string& text);
    /// Throws if anything was not written.
    void check() const;

private:
    std::string path_;
    std::unique_ptr<std::FILE, int (*)(std::FILE*)> owned_;
    std::FILE* stream_;
    int error_ = 0;
    bool emptied_ = false;
};

/// A JSON document that starts with an array, which is written an element at a time.
class JsonSeries {
public:
    explicit JsonSeries(std::string key) : key_(std::move(key)) {}

    std::string element(const nlohmann::ordered_json& value);
    /// `rest` has the document's other members.
    [[nodiscard]] std::string end(const nlohmann::ordered_json& rest) const;

private:
    std::string key_;
    bool begun_ = false;
};

}  // namespace strobo::stat
