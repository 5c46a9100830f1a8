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

CallTree::CallId FrameNamer::generated_code_at(uint64_t address) {
    static const profile::Module kGeneratedCode{.name = "[JIT]"};
    return tree_.call(*generated_sites_.insert({&kGeneratedCode, {{std::string(jit_map_->name_at(address))}}}).first);
}

CallTree::CallId FrameNamer::call_of(format::Frame frame) {
    if (frame == format::kNoFrame) return CallTree::kUnknownCall;
    if (frame == format::kParallelRegion) return CallTree::kBoundaryCall;
    if (frame == format::kElidedFrames) return tree_.call(profile::Marker::elided);
    if (frame.module() == 0) return generated_code_at(frame.offset());

    const Mapped module = frame.module() < modules_.size() ? modules_[frame.module()] : Mapped{};
    if (module.collector) return CallTree::kCollectorCall;
    if (module.binary == nullptr) return tree_.call(profile::Marker::unknown_module);
    const auto [place, added] = module.calls->try_emplace(frame.offset());
    if (added) place->second = tree_.call(module.binary->site_at(frame.offset()), frame.offset());
    return place->second;
}

}  // namespace strobo::read
