#include "offline/read/name/frame_namer.h"

#include "offline/read/parallel.h"
#include "offline/symbols/elf_file.h"

namespace strobo::read {

using call_tree::CallTree;

void FrameNamer::begin_process(const records::Recording& recording) {
    jit_map_.emplace(recording.jit_map);
    modules_.assign(recording.modules.empty() ? 0 : recording.modules.rbegin()->first + 1, {});
    for (const auto& [id, module] : recording.modules) {
        modules_[id].collector = module.collector;
        if (module.collector || id == 0) continue;
        symbols::Binary& binary =
            binaries_.get({module.path, symbols::to_hex(module.build_id), module.size, module.mtime, module.real_path});
        modules_[id] = {&binary, &known_[&binary]};
    }
    name_new_binaries(recording);
}

/// Reading a binary's symbols is the slow part, so new binaries are read side by side.
void FrameNamer::name_new_binaries(const records::Recording& recording) {
    std::map<symbols::Binary*, std::vector<uint64_t>> wanted;
    const auto want = [&](format::Frame frame) {
        const Mapped module = frame.module() < modules_.size() ? modules_[frame.module()] : Mapped{};
        if (module.binary != nullptr && !module.binary->is_warm()) wanted[module.binary].push_back(frame.offset());
    };
    for (const records::Node& node : recording.nodes) want(node.frame);
    for (const auto& [serial, thread] : recording.threads) {
        for (const records::Entry& entry : thread.entries) want(entry.frame);
    }
    if (wanted.empty()) return;
    const std::vector<std::pair<symbols::Binary*, std::vector<uint64_t>>> work(std::move_iterator(wanted.begin()),
                                                                               std::move_iterator(wanted.end()));
    parallel_for(work.size(), [&](size_t i) { work[i].first->prepare(work[i].second); });
}

CallTree::StepId FrameNamer::step_without_binary(const profile::Module& module, std::string_view name) {
    return tree_.step(*own_sites_.insert({&module, {{std::string(name)}}}).first);
}

CallTree::StepId FrameNamer::step_of(format::Frame frame) {
    static const profile::Module kNoModule;
    static const profile::Module kGeneratedCode{.name = "[JIT]"};
    if (frame == format::kNoFrame) return CallTree::kUnknownStep;
    if (frame == format::kParallelRegion) return CallTree::kBoundaryStep;
    if (frame == format::kElidedFrames) return step_without_binary(kNoModule, profile::kElided);
    if (frame.module() == 0) return step_without_binary(kGeneratedCode, jit_map_->name_at(frame.offset()));

    const Mapped module = frame.module() < modules_.size() ? modules_[frame.module()] : Mapped{};
    if (module.collector) return CallTree::kCollectorStep;
    if (module.binary == nullptr) return step_without_binary(kNoModule, "[unknown module]");
    const auto [place, added] = module.steps->try_emplace(frame.offset());
    if (added) place->second = tree_.step(module.binary->site_at(frame.offset()));
    return place->second;
}

}  // namespace strobo::read
