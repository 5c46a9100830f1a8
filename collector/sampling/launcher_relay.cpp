#include "collector/sampling/launcher_relay.h"

#include <dlfcn.h>
#include <sys/auxv.h>

#include "collector/system/environment.h"
#include "collector/system/own_memory.h"
#include "collector/system/text.h"
#include "runtime/safe/kernel/raw_call.h"
#include "runtime/safe/settings/launchers.h"
#include "runtime/safe/settings/settings.h"

namespace strobo::collector {

void relay_launcher_through_strobo() noexcept {
    const std::span arguments = program_arguments();
    const char* program = pointer_to<const char>(getauxval(AT_EXECFN));
    // A launcher that is a script has its interpreter's name first.
    if (arguments.empty() || program == nullptr || !settings::is_launcher_command(settings::base_name(arguments[0])) ||
        !settings::is_launcher_command(settings::base_name(program))) {
        return;
    }
    const auto relayed =
        settings::whole_number(settings::variable(program_environment(), settings::kForwardedVariable));
    Dl_info collector{};
    if (relayed == raw_call(SYS_getpid) ||
        dladdr(reinterpret_cast<void*>(&relay_launcher_through_strobo), &collector) == 0)
        return;

    const Path strobo(folder_of(collector.dli_fname), "/../bin/strobo");
    const char* const head[] = {strobo.c_str(), "forward", collector.dli_fname, program};
    const size_t bytes = sizeof head + (arguments.size() + 1) * sizeof program;
    auto* words = static_cast<const char**>(map_pages(bytes));
    if (words == nullptr) return;
    std::ranges::copy(arguments, std::ranges::copy(head, words).out);
    raw_call(SYS_execve, strobo.c_str(), words, program_environment());
    unmap_pages(words, bytes);
}

}  // namespace strobo::collector
