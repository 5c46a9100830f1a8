#include "collector/unwind/rule_cache.h"

#include <dlfcn.h>

#include "collector/system/architecture.h"
#include "collector/system/claim.h"
#include "collector/system/text.h"

namespace strobo::collector {
namespace {

FindRule ask_libunwind;
Claim libunwind_claim;
link_map* unwinder_libraries;

Rule rule_for_code(uintptr_t address, Rule described) noexcept {
    const KnownCode code = recognise_code(address);
    if (code == KnownCode::signal_return) return {Rule::Kind::signal_return};
    if (code == KnownCode::other) return described;
    if (kHasLinkRegister) return {Rule::Kind::return_in_link_register};
    return {.kind = Rule::Kind::return_on_stack, .frame_offset = sizeof address, .return_offset = -int{sizeof address}};
}

}  // namespace

const char* load_unwinder() noexcept {
    // In a namespace of its own: otherwise libunwind would take over the program's exceptions. The loader makes
    // $ORIGIN the folder of the calling library.
    void* library = dlmopen(LM_ID_NEWLM, "$ORIGIN/libstrobo-unwind.so", RTLD_NOW);
    void* open = library == nullptr ? nullptr : dlsym(library, "strobo_open_unwinder");
    if (open == nullptr) return dlerror();
    dlinfo(library, RTLD_DI_LINKMAP, &unwinder_libraries);
    ask_libunwind = reinterpret_cast<decltype(&strobo_open_unwinder)>(open)();
    return ask_libunwind == nullptr ? "libunwind did not start" : nullptr;
}

bool is_part_of_unwinder(const LoadedObject& object) noexcept {
    const link_map* library = unwinder_libraries;
    while (library != nullptr && library->l_addr != object.bias) library = library->l_next;
    // Every namespace lists the one loader.
    return library != nullptr && !object.permanent;
}

Rule learn_rule(format::Frame frame, const UnwindTables& tables, uintptr_t address) noexcept {
    if (!libunwind_claim.take_within(200 * kMicrosecond)) return {};
    Rule rule{};
    if (!rule_cache.find(frame, rule)) {
        rule = ask_libunwind(tables, address);
        if (rule.kind == Rule::Kind::unknown) rule = rule_for_code(address, rule);
        rule_cache.insert(frame, rule);
    }
    libunwind_claim.release();
    return rule;
}

void release_unwinder_after_fork() noexcept { libunwind_claim.release(); }

}  // namespace strobo::collector
