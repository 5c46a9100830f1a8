#include "offline/read/name/frame_namer.h"

#include "offline/read/parallel.h"
#include "offline/records/rare_stacks.h"
#include "offline/symbols/elf_file.h"
#include "offline/symbols/elf_sections.h"
#include "offline/symbols/names.h"

namespace strobo::read {

using call_tree::CallTree;

namespace {

/// Numba names a kernel after its Python module and function. Its own helpers and wrappers have these beginnings.
bool is_users_kernel(std::string_view name) {
    const auto begins_so = [&](std::string_view start) { return name.starts_with(start); };
    return name.find("::") != std::string_view::npos && !begins_so("numba::") && !begins_so("cpython::") &&
           !begins_so("cfunc.");
}

}  // namespace

void FrameNamer::begin_process(const records::Recording& recording) {
    jit_map_.emplace(recording.jit_map);
    jit_symbols_.emplace(recording.jit_symbols);
    python_ = &recording.python;
    python_calls_.clear();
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

bool FrameNamer::runs_go() {
    return std::ranges::any_of(modules_, [&](const Mapped& module) {
        if (module.binary == nullptr || module.binary->module().is_library()) return false;
        const auto [known, is_new] = is_go_.try_emplace(module.binary);
        bool& is_go = known->second;
        if (is_new) {
            module.binary->inspect([&](const symbols::Binary::Insides& insides) {
                is_go = symbols::ElfSections(insides.file.elf()).count(".go.buildinfo") > 0;
            });
        }
        return is_go;
    });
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
    static const profile::Module kCompiledKernels{.name = std::string(symbols::JitMap::kKernels),
                                                  .kind = profile::CodeKind::own};
    symbols::Site site{&kGeneratedCode, {{std::string(jit_map_->name_at(address))}}};
    std::string& name = site.frames[0].function;
    if (name == symbols::JitMap::kAnonymous) {
        name = symbols::readable_name(jit_symbols_->name_at(address)).function;
        if (is_users_kernel(name)) site.module = &kCompiledKernels;
    }
    return tree_.call(*generated_sites_.insert(std::move(site)).first);
}

CallTree::CallId FrameNamer::python_call_at(format::Frame frame) {
    const auto [place, added] = python_calls_.try_emplace(frame.offset());
    if (!added) return place->second;
    const symbols::Site* site = python_sites_.site_of(*python_, format::PythonFrame::in(frame));
    return place->second = site != nullptr ? tree_.call(*site) : CallTree::kUnknownCall;
}

CallTree::CallId FrameNamer::call_of(format::Frame frame) {
    if (frame == format::kNoFrame) return CallTree::kUnknownCall;
    if (frame == format::kParallelRegion) return CallTree::kBoundaryCall;
    if (frame == format::kElidedFrames) return tree_.call(profile::Marker::elided);
    if (frame == records::kLostFrames) return tree_.call(profile::Marker::unknown_callers);
    if (frame.module() == 0) return generated_code_at(frame.offset());
    if (frame.module() == format::kPythonModule) return python_call_at(frame);

    const Mapped module = frame.module() < modules_.size() ? modules_[frame.module()] : Mapped{};
    if (module.collector) return CallTree::kCollectorCall;
    if (module.binary == nullptr) return tree_.call(profile::Marker::unknown_module);
    const auto [place, added] = module.calls->try_emplace(frame.offset());
    if (added) place->second = tree_.call(module.binary->site_at(frame.offset()), frame.offset());
    return place->second;
}

}  // namespace strobo::read
