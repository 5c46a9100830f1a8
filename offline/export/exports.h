#pragma once
// The formats of `strobo report` that hold a whole profile, not one table. docs/tasks/exports.md describes them.

#include <array>
#include <iosfwd>
#include <string>
#include <string_view>

#include "offline/analysis/selection.h"

namespace strobo::exports {

/// What the command line says, besides its filters.
struct Invocation {
    std::string profile = "PROFILE";  ///< The path, as typed.
    bool keep_libraries = false;
};

/// One file that needs no network. docs/tasks/page.md describes it.
void write_html(const analysis::Selection& selection, const Invocation& invocation, std::ostream& out);
/// One line a stack, weighed by the selection's metric.
void write_folded(const analysis::Selection& selection, std::ostream& out);
/// Gzipped profile.proto, with every metric and with labels for ranks and threads.
void write_pprof(const analysis::Selection& selection, std::ostream& out);
void write_callgrind(const analysis::Selection& selection, std::ostream& out);
void write_speedscope(const analysis::Selection& selection, std::ostream& out);

template <void (*kWrite)(const analysis::Selection&, std::ostream&)>
void write_plainly(const analysis::Selection& selection, const Invocation& /*unused*/, std::ostream& out) {
    kWrite(selection, out);
}

struct Format {
    std::string_view name;  ///< As `--format` takes it.
    void (*write)(const analysis::Selection& selection, const Invocation& invocation, std::ostream& out);
    bool lines = false;     ///< Load the profile with source lines.
    bool binary = false;    ///< Not to be written to a terminal.
    bool timeline = false;  ///< It shows when costs arose. The others are given costs that are summed over time.
    bool machine_code = false;
};

inline constexpr std::array kFormats = {
    Format{.name = "html", .write = write_html, .lines = true, .timeline = true, .machine_code = true},
    Format{.name = "pprof", .write = write_plainly<write_pprof>, .lines = true, .binary = true},
    Format{.name = "folded", .write = write_plainly<write_folded>},
    Format{.name = "speedscope", .write = write_plainly<write_speedscope>, .lines = true},
    Format{.name = "callgrind", .write = write_plainly<write_callgrind>, .lines = true},
};

}  // namespace strobo::exports
