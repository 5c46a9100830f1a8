#include "offline/read/code/sampled_code.h"

#include <algorithm>
#include <cmath>

#include "offline/symbols/debug_files.h"
#include "offline/symbols/libraries.h"

namespace strobo::read {
namespace {

bool is_maths_library(std::string_view path) {
    const std::string_view name = path.substr(path.rfind('/') + 1);
    return name.starts_with("libm.so") || name.starts_with("libm-") || name.starts_with("libmvec");
}

}  // namespace

void SampledCode::add(const records::Recording& recording) {
    struct Mapped {
        ByAddress* times = nullptr;
        bool is_maths = false;
    };
    std::vector<Mapped> by_id(recording.modules.empty() ? 0 : recording.modules.rbegin()->first + 1);
    for (const auto& [id, module] : recording.modules) {
        if (module.collector || id == 0) continue;
        by_id[id].is_maths = is_maths_library(module.path);
        if (is_wanted_whole || !symbols::is_system_path(module.real_path.empty() ? module.path : module.real_path))
            by_id[id].times = &modules[{module.path, symbols::to_hex(module.build_id)}];
    }
    const auto module_of = [&](format::Frame frame) {
        return frame.module() < by_id.size() ? by_id[frame.module()] : Mapped();
    };
    for (const auto& [serial, thread] : recording.threads) {
        for (const records::Entry& entry : thread.entries) {
            if (entry.measure != static_cast<uint8_t>(format::Measure::cpu) || entry.samples == 0) continue;
            const auto spent = static_cast<uint64_t>(std::clamp(std::round(entry.value), 0.0, 1e18));
            nanoseconds += spent;
            const Mapped module = module_of(entry.frame);
            if (module.times != nullptr) {
                Time& time = (*module.times)[entry.frame.offset()];
                time.samples += entry.samples;
                time.nanoseconds += spent;
            }
            for (uint32_t id = entry.callers;
                 module.is_maths && id >= format::kFirstNode && id < recording.nodes.size();
                 id = recording.nodes[id].parent) {
                const format::Frame frame = recording.nodes[id].frame;
                const Mapped caller = module_of(frame);
                if (caller.is_maths) continue;
                if (caller.times != nullptr) (*caller.times)[frame.offset()].math_nanoseconds += spent;
                break;
            }
        }
    }
}

void SampledCode::add(const SampledCode& other) {
    nanoseconds += other.nanoseconds;
    for (const auto& [module, times] : other.modules) {
        ByAddress& sums = modules[module];
        for (const auto& [address, time] : times) {
            Time& sum = sums[address];
            sum = {sum.samples + time.samples, sum.nanoseconds + time.nanoseconds,
                   sum.math_nanoseconds + time.math_nanoseconds};
        }
    }
}

}  // namespace strobo::read
