#pragma once

#include <map>
#include <nlohmann/json.hpp>

#include "offline/views/report.h"

namespace strobo::test {

/// A profile with known figures, sampled at 100 Hz.
class MadeUp {
public:
    explicit MadeUp(const std::vector<std::string>& events = {});

    /// Later costs go to this thread, in a process of its own if `new_process`.
    profile::Thread& add_thread(std::optional<uint32_t> rank = {}, bool new_process = true);
    /// A frame is "function", "module!function" or "function@line", and ends in + if it is inlined, or in ~ if it is
    /// interpreted. "!NAME" is the marker of that name, and "MPI!NAME" an MPI call.
    profile::NodeId node(const std::vector<std::string>& frames, profile::NodeId root = profile::Node::kWholeRoot);

    profile::Cost& sample(const std::vector<std::string>& frames, uint32_t samples,
                          profile::ActivityId activity = profile::kCompute);
    profile::Cost& sleep(const std::vector<std::string>& frames, double seconds,
                         profile::ActivityId activity = profile::kCompute);
    profile::Cost& overflow(size_t event, const std::string& function, double count, uint32_t samples);
    profile::Cost& add(const profile::Cost& cost);
    /// The metric of the constructor's event of that number.
    [[nodiscard]] profile::MetricId event(size_t number) const { return profile.events().at(number); }

    [[nodiscard]] nlohmann::json json(views::Request request = {}, const analysis::Filters& filters = {}) const;
    [[nodiscard]] std::string text(const views::Request& request = {}, const analysis::Filters& filters = {},
                                   const table::Style& style = {}) const;
    /// The message that the report is refused with.
    [[nodiscard]] std::string refusal(const views::Request& request, const analysis::Filters& filters = {}) const;

    profile::Profile profile;

private:
    profile::FrameId frame_named(std::string frame);

    /// Saves making a Builder for each cost, which large jobs would feel.
    std::map<std::pair<profile::NodeId, std::string>, profile::NodeId> nodes_;
};

/// Each row's value at a JSON pointer.
std::vector<nlohmann::json> column_of(const nlohmann::json& report, const std::string& pointer);

}  // namespace strobo::test
