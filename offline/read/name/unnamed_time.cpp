#include "offline/read/name/unnamed_time.h"

#include <fmt/core.h>

#include <algorithm>

#include "offline/read/slices.h"
#include "runtime/safe/format/python.h"

namespace strobo::read {

void UnnamedTime::add(const records::Recording& recording) {
    std::vector<bool> is_known(size_t{1} + (recording.modules.empty() ? 0 : recording.modules.rbegin()->first));
    is_known[0] = true;
    for (const auto& [id, module] : recording.modules) is_known[id] = true;
    const auto is_unknown = [&](format::Frame frame) {
        if (frame.module() == format::kPythonModule) {
            const uint32_t code = format::PythonFrame::in(frame).code;
            return code != 0 && !recording.python.code.contains(code);
        }
        return frame.module() >= is_known.size() || !is_known[frame.module()];
    };
    std::vector<bool> unnamed_stacks(std::max<size_t>(recording.nodes.size(), format::kFirstNode));
    for (size_t id = format::kFirstNode; id < recording.nodes.size(); ++id) {
        unnamed_stacks[id] = unnamed_stacks[recording.nodes[id].parent] || is_unknown(recording.nodes[id].frame);
    }
    for (const auto& [serial, thread] : recording.threads) {
        for (const records::Entry& entry : thread.entries) {
            const auto measure = static_cast<format::Measure>(entry.measure);
            if (!format::is_off_cpu(measure) && !format::is_cpu_sample(measure)) continue;
            Seconds& seconds = format::is_off_cpu(measure) ? off_cpu_ : on_cpu_;
            seconds.all += entry.value * kNanosecond;
            if (!unnamed_stacks[entry.callers] && !is_unknown(entry.frame)) continue;
            seconds.unnamed += entry.value * kNanosecond;
            in_finished_process_ |= recording.end.has_value();
        }
    }
}

bool UnnamedTime::matters() const {
    const auto is_much = [](double unnamed, double all) {
        constexpr double kMoments = 0.05;
        return unnamed > std::max(0.01 * all, std::min(kMoments, 0.25 * all));
    };
    return in_finished_process_ || is_much(on_cpu_.unnamed, on_cpu_.all) ||
           is_much(off_cpu_.unnamed, on_cpu_.all + off_cpu_.all);
}

std::string UnnamedTime::warning(const std::filesystem::path& file) const {
    return fmt::format(
        "{} has lost the records of some modules, so names are missing in {:.2f} s on the CPU and {:.2f} s off it.",
        file.string(), on_cpu_.unnamed, off_cpu_.unnamed);
}

}  // namespace strobo::read
