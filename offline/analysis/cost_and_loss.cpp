#include "offline/analysis/cost_and_loss.h"

#include <fmt/core.h>

#include "offline/analysis/labels.h"

namespace strobo::analysis {

std::string cost_phrase(const Summary& summary) {
    constexpr double kLeastShown = 0.01;
    if (summary.overhead_seconds <= 0 || summary.kernel_cpu_seconds <= 0) return "";
    const double percent = 100 * summary.overhead_seconds / summary.kernel_cpu_seconds;
    if (percent < kLeastShown) return "cost <0.01%";
    const double calibrated = 100 * summary.calibrated_overhead_seconds / summary.kernel_cpu_seconds;
    if (calibrated <= 0) return fmt::format("cost {:.2f}%", percent);
    return fmt::format("cost {:.2f}% ({:.2f} by calibration)", percent, calibrated);
}

std::vector<std::string> loss_lines(const Selection& selection, const Summary& summary) {
    std::vector<std::string> lines = selection.profile().run.losses;
    if (summary.lost_samples > 0) {
        lines.insert(lines.begin(), fmt::format("{}, worth {} of CPU time", counted(summary.lost_samples, "sample"),
                                                seconds_label(summary.lost_seconds)));
    }
    return lines;
}

}  // namespace strobo::analysis
