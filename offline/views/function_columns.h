#pragma once

#include "offline/views/kind_columns.h"

namespace strobo::views {

inline table::Cell text_or_missing(const std::string& text) { return text.empty() ? table::Cell{} : text; }

/// Throws if --own leaves no row for any of the `chosen` functions, which the user has called `name`.
void require_shown(const analysis::Selection& selection, const std::vector<bool>& chosen, const std::string& name);

/// Names the function that each row stands for: before the figures in JSON and CSV, and after them in text.
class FunctionColumns {
public:
    using FunctionOf = std::function<profile::FunctionId(uint32_t group)>;
    FunctionColumns(const Subject& subject, FunctionOf function_of);

    void add_before_figures(Sheet& sheet) const;
    /// `indent_of` draws what goes before the name.
    void add_after_figures(Sheet& sheet, const KindColumns& kinds,
                           const std::function<std::string(uint32_t group)>& indent_of = {}) const;

private:
    [[nodiscard]] const profile::Function& function(uint32_t group) const {
        return profile_.functions[function_of_(group)];
    }
    [[nodiscard]] table::Cell module(uint32_t group) const {
        return text_or_missing(profile_.modules[function(group).module].name);
    }
    [[nodiscard]] profile::FrameKind frame_kind(uint32_t group) const { return frame_kinds_[function_of_(group)]; }

    const profile::Profile& profile_;
    FunctionOf function_of_;
    std::vector<profile::FrameKind> frame_kinds_;  ///< By function.
};

}  // namespace strobo::views
