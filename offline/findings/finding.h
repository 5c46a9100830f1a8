#pragma once

#include <optional>
#include <string>
#include <vector>

#include "offline/profile/profile.h"

namespace strobo::findings {

/// Where in the user's code to look.
struct Place {
    std::string function;  ///< Of an OpenMP region, the function that holds it.
    std::string file;      ///< Empty where it is not known, as the line is 0.
    uint32_t line = 0;
    bool is_call = false;  ///< Or else the line is the function's first.

    /// Where the node's function is defined.
    static Place of_function(const profile::Profile& profile, profile::NodeId node);
    /// The node's own line, which is that of a call, or else where its function is defined.
    static Place of_call(const profile::Profile& profile, profile::NodeId node);

    /// "rebin (grid.cpp:43)", or "rebin (defined at grid.cpp:40)"
    [[nodiscard]] std::string label() const;
    auto operator<=>(const Place&) const = default;
};

/// The part of a run that a finding is about, where its function alone doesn't tell.
struct Scope {
    std::vector<uint32_t> threads;  ///< Empty for all.
    bool whole_ranks = true;        ///< Whether it is about the other threads of their ranks too.
    double since = 0;               ///< Seconds since the run's start.
};

constexpr char kAdviceOnSleep[] = "Find what that code is waiting for, such as a lock or a file, or let it sleep less.";

/// One reason why a job was slow. Its texts are raw: each format escapes them.
struct Finding {
    std::string cause;  ///< As docs/reference/findings.md lists them.
    /// The elapsed time that mending it could save. Without a figure a finding comes last, unless it is `stuck`.
    std::optional<double> seconds;
    std::optional<Place> place;
    std::string text;        ///< The evidence, as a sentence.
    std::string advice;      ///< One step to take, as a sentence.
    bool ended_job = false;  ///< It then comes first too.
    Scope scope;
};

}  // namespace strobo::findings
