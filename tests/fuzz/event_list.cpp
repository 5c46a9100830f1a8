// Everything that parses a user's words about events: lists, files, names, metrics and the plan in the environment.

#include <algorithm>
#include <cstdlib>
#include <string>

#include "runtime/hosted/events/catalog.h"
#include "runtime/hosted/metrics/metric.h"
#include "runtime/safe/perf/plan.h"

namespace {

using namespace strobo;

/// A complaint is one line, whatever the input.
template <typename Action>
void attempt(Action action) try {
    action();
} catch (const events::EventError& error) {
    if (std::string_view(error.what()).find_first_of("\n\r\x1b") != std::string_view::npos) std::abort();
}

void resolve(const std::vector<events::Request>& requests) {
    static const events::Catalog catalog;
    for (const events::Event& event : catalog.resolve_all(requests)) {
        if (event.name.empty() || event.terms.empty() || event.terms.front().parts.empty()) std::abort();
    }
}

void evaluate(const std::string& definition) try {
    const std::vector<std::string> names = {"cycles", "page-faults", "msr/tsc/"};
    const std::vector<metrics::Operand> counts = {{7}, {0}, {}};
    static_cast<void>(metrics::parse_metric(definition, names).evaluate(counts, {1}));
} catch (const std::invalid_argument&) {
    return;
}

/// Behind a valid key, which no fuzzer would find.
void read_as_plan(const std::string& numbers) {
    static perf::Plan plan;
    static const std::string key = [] {
        static char text[perf::Plan::kMaxTextLength];
        perf::write_plan(plan, "", text);
        return std::string(text, std::ranges::find(text, '.') + 1);
    }();
    static_cast<void>(perf::read_plan(key + numbers, "", plan));
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    std::string text(reinterpret_cast<const char*>(data), size);
    attempt([&] {
        const std::vector<events::Request> requests = events::parse_event_file(text, "file");
        // Looking for a name's nearest match takes far longer than all the parsing.
        if (size % 16 == 0) resolve(requests);
    });
    evaluate(text);
    read_as_plan(text);
    // It would read whatever file follows.
    std::ranges::replace(text, '@', '_');
    attempt([&] { static_cast<void>(events::parse_event_list(text)); });
    return 0;
}
