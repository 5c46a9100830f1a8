#include "collector/interpose/gomp_runtime.h"

#include <algorithm>

#include "collector/interpose/next_symbol.h"
#include "collector/system/own_stack.h"
#include "collector/unwind/image.h"

namespace strobo::collector {
namespace {

struct Binding {
    std::atomic<bool> ready;
    AddressRange module;
    uint32_t unloads;
    bool permanent;
    GompRuntime runtime;
};

/// A ring, long enough that nobody still uses the entry that is overwritten.
constexpr size_t kBindings = 1024;
Binding bindings[kBindings];
std::atomic<size_t> bindings_made;

}  // namespace

const GompRuntime* known_gomp_runtime(const void* caller) noexcept {
    constexpr size_t kSearched = 64;
    const size_t made = bindings_made.load(std::memory_order_relaxed);
    for (size_t age = 1; age <= std::min(made, kSearched); ++age) {
        const Binding& binding = bindings[(made - age) % kBindings];
        if (binding.ready.load(std::memory_order_acquire) && binding.module.holds(address_of(caller)) &&
            (binding.permanent || binding.unloads == unload_count.load(std::memory_order_relaxed))) {
            return &binding.runtime;
        }
    }
    return nullptr;
}

const GompRuntime& gomp_runtime_for(const void* caller) noexcept {
    if (const GompRuntime* known = known_gomp_runtime(caller)) return *known;
    Binding& binding = bindings[bindings_made++ % kBindings];
    binding.ready = false;
    binding.unloads = unload_count;
    binding.module = {address_of(caller), address_of(caller) + 1};
    binding.permanent = false;
    run_aside([&] {
        if (Image image; image.find(address_of(caller))) {
            binding.module = image.extent();
            binding.permanent = image.object().permanent;
        }
    });
    auto& functions = binding.runtime.functions;
    std::ranges::transform(kGompNames, functions, [&](const char* name) { return find_for_caller(name, caller); });
    binding.runtime.has_ompt = find_beside("__kmpc_fork_call", functions[gomp_index("GOMP_barrier")]) != nullptr;
    binding.ready = true;
    return binding.runtime;
}

}  // namespace strobo::collector
