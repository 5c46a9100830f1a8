#pragma once
// What a name stands for. This folder uses the C++ library and libpfm4, so the collector does not link it.

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/safe/perf/access.h"
#include "runtime/safe/perf/encoding.h"
#include "runtime/safe/perf/usage.h"

namespace strobo::events {

/// One perf event to open.
struct Part {
    perf::Encoding encoding;
    std::string pmu;  ///< Its folder in sysfs, such as "uncore_imc_3". Empty where the name implies none.
    /// The PMU's cpumask. If there is one, the event counts a socket or a die: open it on each, with pid -1.
    std::vector<int> cpus;
};

/// A quantity that is the sum of its parts: the boxes of an uncore PMU, or the kinds of core of a hybrid CPU.
/// A thread is on one kind of core at a time, so there each part must not be scaled by its own times.
struct Term {
    double weight = 1;  ///< Includes the scale from sysfs.
    std::vector<Part> parts;
    bool partial = false;  ///< Some kinds of core don't have it.
    std::string native;    ///< For a term of a preset, the name that PAPI gives it.
};

/// The weighted sum of its terms. Most events have one term with one part.
struct Event {
    std::string name;  ///< As the user gave it.
    std::string description;
    std::string unit;  ///< From sysfs, such as "MiB" or "Joules". Empty for a plain count.
    std::vector<Term> terms;
    /// Where getrusage has the same figure, which needs no permission and includes kernel mode.
    perf::Usage usage = perf::Usage::none;
    /// It came from a set that can do without it: leave it out if it can't be counted.
    bool optional = false;
    size_t group = 0;  ///< As in its `Request`.

    [[nodiscard]] bool node_wide() const { return !terms.front().parts.front().cpus.empty(); }
};

/// Its text names the cause and the way out.
class EventError : public std::runtime_error {
public:
    enum class Kind : uint8_t { malformed, unknown, unavailable, forbidden };
    EventError(Kind kind, const std::string& text) : std::runtime_error(text), kind_(kind) {}
    /// "can't count 'NAME': REASON; REMEDY"
    EventError(std::string_view name, const perf::Refusal& refusal);
    [[nodiscard]] Kind kind() const { return kind_; }
    /// The text without the event's name, where it begins with that.
    [[nodiscard]] const char* cause() const { return what() + cause_start_; }

private:
    Kind kind_;
    size_t cause_start_ = 0;
};

/// A user's text in quotes for a message: one short line, with nothing in it that a terminal would act on.
std::string in_quotes(std::string_view text);

struct Listing {
    std::string name;
    std::string kind;  ///< "set", "software", "generic", "cache", "preset", "sysfs" or "native".
    std::string description;
};

}  // namespace strobo::events
