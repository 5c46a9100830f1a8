#include "offline/read/name/hidden_pace.h"

#include <fmt/core.h>

#include "offline/call_tree/code_kinds.h"
#include "offline/read/slices.h"
#include "offline/symbols/libraries.h"

namespace strobo::read {
namespace {

using format::Frame;
using machine_code::Spins;

bool is_unchecked_sample(const records::RecordedThread& thread, const records::Entry& entry) {
    return (thread.latest.flags & format::thread_without_perf_event) != 0 && entry.samples > 0 && entry.value > 0 &&
           entry.measure == static_cast<uint8_t>(format::Measure::cpu);
}

bool may_follow_outsider(const records::RecordedThread& thread) {
    return (thread.latest.flags & format::thread_may_spin_for_outsider) != 0;
}

/// Which code has enough of the time, in itself or in what it calls, to be worth decoding.
class HotCode {
public:
    explicit HotCode(const records::Recording& recording) {
        std::vector<double> below(recording.nodes.size());
        for (const auto& [serial, thread] : recording.threads) {
            for (const records::Entry& entry : thread.entries) {
                if (!is_unchecked_sample(thread, entry)) continue;
                time_[neighbourhood_of(entry.frame)] += entry.value;
                below[entry.callers] += entry.value;
                all_ += entry.value;
            }
        }
        for (size_t id = below.size(); all_ > 0 && id-- > format::kFirstNode;) {
            time_[neighbourhood_of(recording.nodes[id].frame)] += below[id];
            below[recording.nodes[id].parent] += below[id];
        }
    }

    [[nodiscard]] bool is_empty() const { return all_ == 0; }
    [[nodiscard]] bool holds(Frame frame) const {
        constexpr double kLeastShare = 0.02;
        const auto found = time_.find(neighbourhood_of(frame));
        return found != time_.end() && found->second >= kLeastShare * all_;
    }

private:
    static uint64_t neighbourhood_of(Frame frame) { return frame.bits >> 8; }

    std::unordered_map<uint64_t, double> time_;
    double all_ = 0;
};

/// The spins that a stack's loops repeat.
class RepeatedSpins {
public:
    RepeatedSpins(const records::Recording& recording, const HotCode& hot, const FrameNamer& namer, Outlines& outlines,
                  bool wants_memory)
        : nodes_(recording.nodes),
          hot_(hot),
          namer_(namer),
          outlines_(outlines),
          of_nodes_(format::kFirstNode),
          wants_memory_(wants_memory) {
        for (const records::Node& node : nodes_.subspan(format::kFirstNode))
            of_nodes_.push_back(at(node.frame, node.parent));
    }

    Spins at(Frame frame, uint32_t callers) {
        Spins spins = of_nodes_[callers];
        symbols::Binary* binary = namer_.binary_of(frame);
        if (binary == nullptr || !hot_.holds(frame) ||
            call_tree::kind_of_module(binary->module()) != profile::CodeKind::own ||
            (!wants_memory_ && !outlines_.may_read_counter(*binary)))
            return spins;
        const machine_code::Stretch stretch = outlines_.at(binary, frame.offset());
        const bool has_spins = stretch.anywhere.on_counter || stretch.anywhere.on_memory;
        return spins |= has_spins && may_repeat(callers) ? stretch.anywhere : stretch.repeated;
    }

private:
    bool may_repeat(uint32_t callers) {
        for (; callers >= format::kFirstNode; callers = nodes_[callers].parent) {
            const Frame frame = nodes_[callers].frame;
            symbols::Binary* binary = namer_.binary_of(frame);
            const bool is_in_python = frame.module() == format::kPythonModule;
            if (is_in_python || (binary != nullptr && !outlines_.at(binary, frame.offset()).is_straight)) return true;
        }
        return false;
    }

    std::span<const records::Node> nodes_;
    const HotCode& hot_;
    const FrameNamer& namer_;
    Outlines& outlines_;
    std::vector<Spins> of_nodes_;
    bool wants_memory_;
};

std::vector<LoadedBinary> binaries_of(const records::Recording& recording, const FrameNamer& namer) {
    std::vector<LoadedBinary> binaries;
    std::set<std::string> unsampled = recording.loaded_code;
    for (const auto& [id, module] : recording.modules) {
        unsampled.erase(module.real_path.empty() ? module.path : module.real_path);
        if (symbols::Binary* binary = namer.binary_of(Frame::of(id, 0))) binaries.push_back({binary->module(), binary});
    }
    for (const std::string& path : unsampled)
        binaries.push_back({{path.substr(path.rfind('/') + 1), path, "", symbols::is_system_path(path)}});
    for (LoadedBinary& binary : binaries) binary.module.kind = call_tree::kind_of_module(binary.module);
    return binaries;
}

std::string note_of_spin(const LoadedBinary& binary, std::string_view awaited) {
    return fmt::format(
        "{} has a loop that spins on {}, and can hide from the kernel's tick that way. Only perf_event could tell "
        "whether "
        "it ran: kernel.perf_event_paranoid=2 allows that.",
        binary.module.name, awaited);
}

}  // namespace

HiddenPace hidden_pace_of(const records::Recording& recording, const FrameNamer& namer, Outlines& outlines,
                          LoadedSpins& loaded_spins) {
    const HotCode hot(recording);
    if (hot.is_empty()) return {};
    const bool wants_memory =
        std::ranges::any_of(recording.threads, [](const auto& one) { return may_follow_outsider(one.second); });
    const std::vector<LoadedBinary> binaries = binaries_of(recording, namer);
    const LoadedBinary* on_counter = loaded_spins.on_counter(binaries);
    const LoadedBinary* on_memory = on_counter == nullptr && wants_memory ? loaded_spins.on_memory(binaries) : nullptr;
    const Spins anywhere{on_counter != nullptr, on_memory != nullptr};

    HiddenPace pace;
    if (on_counter != nullptr) pace.note = note_of_spin(*on_counter, "the processor's counter");
    if (on_memory != nullptr) pace.note = note_of_spin(*on_memory, "memory that another process may change");
    RepeatedSpins repeated(recording, hot, namer, outlines, wants_memory);
    for (const auto& [serial, thread] : recording.threads) {
        double& paced = pace.seconds.emplace_back();
        for (const records::Entry& entry : thread.entries) {
            if (!is_unchecked_sample(thread, entry)) continue;
            const Spins spins = repeated.at(entry.frame, entry.callers) |= anywhere;
            if (spins.on_counter || (spins.on_memory && may_follow_outsider(thread)))
                paced += entry.value * kNanosecond;
        }
    }
    return pace;
}

}  // namespace strobo::read
