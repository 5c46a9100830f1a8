#include "offline/call_tree/python_rules.h"

#include <algorithm>

#include "runtime/safe/settings/python_script.h"

namespace strobo::call_tree {
namespace {

const std::string& function_in(const Call* call) { return call->site->frames[0].function; }

/// On Linux, Python's own locks are semaphores. Only the GIL has a condition variable, so this works without symbols.
void cut_at_gil_wait(ShownStack& shown) {
    auto& calls = shown.calls;
    const auto caller =
        std::find_if(calls.rbegin(), calls.rend(), [](auto* call) { return call->role != Role::c_library; });
    if (caller == calls.rend() || caller == calls.rbegin() || shown.last != profile::Marker::none) return;
    const std::string& called = function_in(*caller.base());
    if (!is_of_cpython(*(*caller)->site->module, function_in(*caller)) ||
        called.find("pthread_cond_") == std::string::npos || called.find("wait") == std::string::npos)
        return;
    calls.erase(caller.base(), calls.end());
    shown.last = profile::Marker::gil_wait;
}

}  // namespace

bool is_of_cpython(const profile::Module& module, std::string_view function) {
    return settings::is_python_name(module.name) || function.starts_with("_PyEval_") || function == "take_gil";
}

void apply_python_rules(ShownStack& shown) {
    if (std::ranges::any_of(shown.calls, [](const Call* call) { return call->site->interpreted; })) {
        std::erase_if(shown.calls, [](const Call* call) {
            return call->site->module->name == "[JIT]" && function_in(call).starts_with("py::");
        });
    }
    cut_at_gil_wait(shown);
}

}  // namespace strobo::call_tree
