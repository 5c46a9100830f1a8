#pragma once
// A summary in words: the lines of a report's header.

#include <string>
#include <vector>

#include "offline/analysis/summary.h"

namespace strobo::analysis {

/// One line of the header, in words. Its text is raw: each format escapes it.
struct HeaderLine {
    enum class Kind : uint8_t {
        fact,     ///< What ran and how it was sampled.
        insight,  ///< Where the time went.
        note,     ///< What was not measured, and the program's own notes.
        warning,  ///< What was lost.
        finding,  ///< Why the job was slow. offline/findings adds these.
        advice,   ///< What to do about the finding before it.
    };
    Kind kind;
    std::string label;
    std::string text;
};

std::vector<HeaderLine> header_lines(const Selection& shown, const Summary& summary);

}  // namespace strobo::analysis
