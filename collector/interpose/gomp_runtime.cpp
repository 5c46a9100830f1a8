#include "collector/interpose/gomp_runtime.h"

#include <link.h>

#include <cerrno>

#include "collector/interpose/next_symbol.h"
#include "collector/system/memory.h"

namespace strobo::collector {
namespace {

/// What one pass over the loaded modules finds. It does not wait for a dlopen that is running constructors.
struct ModuleSurvey {
    uintptr_t caller;
    AddressRange callers_code;
    size_t runtimes = 0;
    const void* in_a_runtime = nullptr;  ///< An address in libgomp if there is one, or else in another runtime.
};

int survey_module(dl_phdr_info* module, size_t /*size*/, void* argument) noexcept {
    auto& survey = *static_cast<ModuleSurvey*>(argument);
    AddressRange code{};
    for (size_t i = 0; i < module->dlpi_phnum; ++i) {
        const ElfW(Phdr)& segment = module->dlpi_phdr[i];
        if (segment.p_type != PT_LOAD || (segment.p_flags & PF_X) == 0) continue;
        code.start = module->dlpi_addr + segment.p_vaddr;
        code.end = code.start + segment.p_memsz;
        if (code.holds(survey.caller)) survey.callers_code = code;
    }
    std::string_view name = module->dlpi_name;
    name.remove_prefix(name.rfind('/') + 1);
    const bool is_gnu = name.starts_with("libgomp");
    if (is_gnu || name.starts_with("libomp.") || name.starts_with("libomp-") || name.starts_with("libiomp") ||
        name.starts_with("libnvomp") || name.starts_with("libcraymp")) {
        ++survey.runtimes;
        if (is_gnu || survey.in_a_runtime == nullptr) survey.in_a_runtime = pointer_to<void>(code.start);
    }
    return 0;
}

/// Each distinct runtime once, so that a long region can outlast its binding. A ring, since a library can be loaded
/// again and again at new addresses.
alignas(kLargeGlobal) constinit GompRuntime distinct_runtimes[256]{};
constinit std::atomic<size_t> runtimes_found{0};

void check_lock_functions(GompRuntime& runtime) noexcept {
    for (size_t set = gomp_index("omp_set_lock"); set < std::size(kGompNames); set += 2) {
        // Before glibc 2.36, a search of the global scope gives a function's oldest version.
        for (const size_t index : {set, set + 1}) {
            if (void* newest = find_beside(kGompNames[index], runtime.functions[index]))
                runtime.functions[index] = newest;
        }
        // A tool that wraps only the setting of a lock must see every call.
        if (find_beside(kGompNames[set], runtime.functions[set + 1]) != runtime.functions[set])
            runtime.functions[set + 1] = nullptr;
    }
}

const GompRuntime& look_up_runtime(const void* caller) noexcept {
    GompRuntime runtime{};
    for (size_t index = 0; index < std::size(kGompNames); ++index) {
        runtime.functions[index] = find_for_caller(kGompNames[index], caller);
    }
    check_lock_functions(runtime);
    runtime.has_ompt = find_beside("__kmpc_fork_call", runtime.functions[gomp_index("GOMP_barrier")]) != nullptr;
    for (size_t index = 0; index < std::min(runtimes_found.load(), std::size(distinct_runtimes)); ++index) {
        if (distinct_runtimes[index] == runtime) return distinct_runtimes[index];
    }
    return distinct_runtimes[runtimes_found++ % std::size(distinct_runtimes)] = runtime;
}

const GompRuntime& choose_runtime(const void* caller, const ModuleSurvey& survey) noexcept {
    // A worker must not want the loader's lock, which its opener holds if it is a library's constructor.
    if (team_runtime != nullptr && survey.runtimes == 1) return *team_runtime;
    const GompRuntime& found = look_up_runtime(caller);
    if (std::ranges::any_of(found.functions, [](const void* function) { return function != nullptr; })) return found;
    // A tail call hides the true caller, and the module in its place may know of no runtime.
    if (team_runtime != nullptr) return *team_runtime;
    return survey.runtimes > 0 ? look_up_runtime(survey.in_a_runtime) : found;
}

bool stays_loaded(const void* address) noexcept {
    const auto object = address != nullptr ? object_around(address_of(address)) : std::nullopt;
    return object && object->permanent;
}

}  // namespace

const GompRuntime& bind_gomp_runtime(const void* caller) noexcept {
    const uint32_t unloads = unload_count;
    ModuleSurvey survey{address_of(caller), {address_of(caller), address_of(caller) + 1}};
    dl_iterate_phdr(survey_module, &survey);
    // We run the bodies of every runtime, so a tail call from one says nothing about the next.
    const bool from_a_body = survey.callers_code.holds(reinterpret_cast<uintptr_t>(&bind_gomp_runtime));
    if (from_a_body && team_runtime != nullptr) return *team_runtime;
    const int saved_errno = errno;
    const GompRuntime& runtime = choose_runtime(caller, survey);
    errno = saved_errno;
    if (from_a_body) return runtime;

    GompBinding& binding = gomp_bindings[gomp_bindings_made++ % std::size(gomp_bindings)];
    binding.ready = false;
    binding.permanent = stays_loaded(caller) && stays_loaded(runtime.functions[gomp_index("GOMP_barrier")]);
    binding.unloads = unloads;
    binding.module = survey.callers_code;
    binding.runtime = &runtime;
    binding.ready = true;
    return runtime;
}

}  // namespace strobo::collector
