#pragma once
// What the collector counts on each thread, with every name already resolved.

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "runtime/safe/format/schema.h"
#include "runtime/safe/perf/encoding.h"
#include "runtime/safe/perf/usage.h"

namespace strobo::perf {

constexpr char kPlanVariable[] = "STROBO_EVENT_PLAN";

/// A column is a weighted sum of sources, and a source is a figure of getrusage or the sum of its counters: one for
/// each kind of core. Columns share the sources that they have in common. The plan for `none` has no columns.
struct Plan {
    static constexpr size_t kMaxCounters = 64;
    static constexpr size_t kMaxTerms = 128;
    static constexpr size_t kMaxNameLength = 127;
    static constexpr size_t kMaxNoteLength = 255;
    static constexpr size_t kMaxTextLength = 32768;

    struct Counter {
        Encoding encoding;
        uint8_t leader;  ///< The first counter of its group; itself if it has none.
        bool overflows;
    };
    struct Source {
        Usage usage;   ///< With this, a counter only shows where the events happen.
        bool partial;  ///< Some kinds of core don't have it.
        uint8_t first_counter, counter_count;
    };
    struct Term {
        uint8_t column, source;
        int32_t weight;
    };

    size_t column_count, source_count, counter_count, term_count;
    Source sources[kMaxCounters];
    Term terms[kMaxTerms];  ///< By column.
    Counter counters[kMaxCounters];
    char names[format::kMaxEvents][kMaxNameLength + 1];
    char note[kMaxNoteLength + 1];  ///< For the report: what is counted otherwise than the list asked. Often empty.
};

/// Writes the plan as one word, which is valid for that event list on this host. Returns its length.
size_t write_plan(const Plan& plan, std::string_view list, std::span<char, Plan::kMaxTextLength> text) noexcept;
/// False if the text is damaged, or was written for another list, host or version. `plan` is then unusable.
[[nodiscard]] bool read_plan(std::string_view text, std::string_view list, Plan& plan) noexcept;

}  // namespace strobo::perf
