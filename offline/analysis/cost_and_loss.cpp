#include "offline/analysis/cost_and_loss.h"

#include <fmt/core.h>

#include "offline/analysis/labels.h"

namespace strobo::analysis {

std::string cost_phrase(const Summary& summary) {
    constexpr double kLeastShown = 0.01;
    if (summary.overhead_seconds <= 0 || summary.kernel_cpu_seconds <= 0) return "";
    const double percent = 100 * summary.overhead_seconds / summary.kernel_cpu_seconds;
    return percent < kLeastShown ? "cost <0.01%" : fmt::format("cost {:.2f}%", percent);
}

std::vector<std::string> loss_lines(const Selection& /*selection*/, const Summary& summary) {
    if (summary.lost_samples == 0) return {};
    return {fmt::format("{}, worth {} of CPU time", counted(summary.lost_samples, "sample"),
                        seconds_label(summary.lost_seconds))};
}

}  // namespace strobo::analysis
