#pragma once
// What the three parts of a report's header share.

#include "offline/analysis/header.h"

namespace strobo::analysis {

class HeaderWriter {
public:
    HeaderWriter(const Selection& selection, const Summary& summary, std::vector<HeaderLine>& header)
        : selection_(selection), summary_(summary), profile_(selection.profile()), header_(header) {}

protected:
    using Kind = HeaderLine::Kind;
    using Phrases = std::vector<std::string>;

    /// Adds nothing if the text is empty.
    void add(Kind kind, const char* label, std::string text);
    /// Adds the first few lines, since a large job can have one from every rank.
    void add_some(Kind kind, const char* label, const Phrases& lines);
    static std::string with_commas(const Phrases& phrases);

    const Selection& selection_;
    const Summary& summary_;
    const profile::Profile& profile_;

private:
    std::vector<HeaderLine>& header_;
};

/// What ran and how it was sampled.
void add_facts(const Selection& selection, const Summary& summary, std::vector<HeaderLine>& header);
/// Where the time went, and who waited for whom.
void add_insights(const Selection& selection, const Summary& summary, std::vector<HeaderLine>& header);
/// What was lost or not measured.
void add_caveats(const Selection& selection, const Summary& summary, std::vector<HeaderLine>& header);

}  // namespace strobo::analysis
