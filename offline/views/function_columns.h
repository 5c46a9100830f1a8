#pragma once

#include "offline/views/sheet.h"

namespace strobo::views {

inline table::Cell text_or_missing(const std::string& text) { return text.empty() ? table::Cell{} : text; }

/// Names the function that each row stands for: before the figures in JSON and CSV, and after them in text.
class FunctionColumns {
public:
    /// Stand in for a FunctionId where a stack's outer frames are unknown.
    static constexpr profile::FunctionId kCutStack = UINT32_MAX, kNoStack = UINT32_MAX - 1;

    using FunctionOf = std::function<profile::FunctionId(uint32_t group)>;
    FunctionColumns(const Subject& subject, FunctionOf function_of);

    void add_data(Sheet& sheet) const;
    /// `indent_of` draws what goes before the name.
    void add_text(Sheet& sheet, const std::function<std::string(uint32_t group)>& indent_of = {}) const;

private:
    /// Null for a stand-in.
    [[nodiscard]] const profile::Function* function(uint32_t group) const;
    [[nodiscard]] std::string name(uint32_t group) const;
    [[nodiscard]] table::Cell module(uint32_t group) const;
    [[nodiscard]] bool inlined(uint32_t group) const;

    const profile::Profile& profile_;
    FunctionOf function_of_;
    std::vector<bool> ran_alone_;  ///< By function: whether it was ever seen without being inlined.
};

}  // namespace strobo::views
