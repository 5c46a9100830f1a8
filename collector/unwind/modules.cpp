#include "collector/unwind/modules.h"

#include <algorithm>
#include <cstring>

namespace strobo::collector {
namespace {

bool is_still_loaded(const Module& module, uintptr_t address, ModuleCache::Check check) noexcept {
    if (module.unload_count != unload_count.load(std::memory_order_relaxed)) return false;
    if (!may_still_hold(module.header, address)) return false;
    if (check == ModuleCache::Check::by_loader) return true;
    uint64_t mark[2];
    return copy_if_readable(mark, module.header + module.mark_offset, sizeof mark) && mark[0] == module.mark[0] &&
           mark[1] == module.mark[1];
}

/// The build id where the first page has one. Otherwise the place of the section table, which moves
/// with nearly any change to a file.
size_t mark_offset_in(const Image& image) noexcept {
    const std::string_view bytes = image.first_bytes();
    const size_t found = image.build_id().empty() ? bytes.size() : std::min(bytes.find(image.build_id()), bytes.size());
    return found + sizeof Module::mark <= bytes.size() ? found : offsetof(ElfW(Ehdr), e_phoff);
}

}  // namespace

const Module* ModuleCache::find_known(uintptr_t address) noexcept {
    for (Module& module : std::span(modules_, std::min(added_, kCapacity))) {
        if (!module.extent.holds(address)) continue;
        if (module.permanent || module.checked_in_walk == walk_) return &module;
        if (is_still_loaded(module, address, check_)) {
            module.checked_in_walk = walk_;
            return &module;
        }
        module.extent = {};
    }
    return nullptr;
}

[[gnu::noinline]] const Module* ModuleCache::find(uintptr_t address) noexcept {
    if (const Module* known = find_known(address)) return known;
    const uint32_t unloads = unload_count.load(std::memory_order_relaxed);
    Image image;
    const uint32_t id = image.find(address) ? name_module(image) : 0;
    if (id == 0) return nullptr;

    const std::span used(modules_, std::min(added_, kCapacity));
    const auto vacant = std::ranges::find_if(used, [](const Module& module) { return module.extent.end == 0; });
    Module& module = vacant != used.end() ? *vacant : modules_[added_++ % kCapacity];
    const auto mark_offset = static_cast<uint32_t>(mark_offset_in(image));
    const LoadedObject& object = image.object();
    module = {image.extent(), object.header, object.bias, id, object.permanent, image.tables(), unloads, mark_offset};
    std::memcpy(module.mark, image.first_bytes().data() + mark_offset, sizeof module.mark);
    module.checked_in_walk = walk_;
    return &module;
}

}  // namespace strobo::collector
