#pragma once

#include "offline/cli/command.h"
#include "offline/views/report.h"

namespace strobo::cli {

/// The options that `report`, `diff` and `scaling` share: what to select, and how to print it.
struct ViewOptions {
    analysis::Filters filters;
    views::Request request;
    std::string output;
    size_t width = 0;
    bool full_names = false;

    void declare(CLI::App& command, const std::vector<std::string>& formats);
    [[nodiscard]] table::Style style() const;
    /// Its warnings go to stderr.
    void print(const views::Report& report) const;
};

}  // namespace strobo::cli
