#pragma once
// What the three parts of a report's header share.

#include "offline/analysis/findings.h"

namespace strobo::analysis {

class FindingWriter {
public:
    FindingWriter(const Selection& selection, const Summary& summary, std::vector<Finding>& findings)
        : selection_(selection), summary_(summary), profile_(selection.profile()), findings_(findings) {}

protected:
    using Kind = Finding::Kind;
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
    std::vector<Finding>& findings_;
};

/// What ran and how it was sampled.
void add_facts(const Selection& selection, const Summary& summary, std::vector<Finding>& findings);
/// Where the time went, and who waited for whom.
void add_insights(const Selection& selection, const Summary& summary, std::vector<Finding>& findings);
/// What was lost or not measured.
void add_caveats(const Selection& selection, const Summary& summary, std::vector<Finding>& findings);

}  // namespace strobo::analysis
