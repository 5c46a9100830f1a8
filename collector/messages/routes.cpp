#include "collector/messages/routes.h"

#include <dlfcn.h>

#include <cstdlib>
#include <new>

#include "collector/messages/loaded_objects.h"

namespace strobo::messages {
namespace {

struct Definition {
    void* address;
    bool is_for_all_callers;
};

/// Follows the loader's order: what the program started with, and then the caller's own libraries, as for mpi4py. A
/// caller that ended in a jump, or that relies on the library it was opened with, takes whichever there is.
Definition next_definition(const char* name, const std::optional<LoadedObject>& caller) noexcept {
    void* global = dlsym(RTLD_NEXT, name);
    if (global != nullptr && was_loaded_at_start(global)) return {global, true};
    void* found = caller ? find_in_scope_of(*caller, name) : nullptr;
    if (found == nullptr) found = global != nullptr ? global : first_definition_elsewhere(name);
    return {found, false};
}

/// `next` may be a tool's wrapper, which leads to the profiling name. A library of stubs has no such names.
Word library_function(void* next, const char* profiling_name) noexcept {
    const std::optional<LoadedObject> holder = loaded_object_at(reinterpret_cast<Word>(next));
    void* own = holder ? find_in_scope_of(*holder, profiling_name) : nullptr;
    // A preloaded tool need not be linked to the library.
    if (own == nullptr && was_loaded_at_start(next)) own = next_definition(profiling_name, holder).address;
    return reinterpret_cast<Word>(own != nullptr ? own : next);
}

}  // namespace

const Route* Export::add_route(Word caller) noexcept {
    const std::optional<LoadedObject> object = loaded_object_at(caller);
    const Definition next = next_definition(name, object);
    Route* route = nullptr;
    if (void* memory = next.address != nullptr ? std::malloc(sizeof(Route)) : nullptr) {
        keep_loaded(next.address);
        const Word function = library_function(next.address, profiling_name);
        const AmountHooks* hooks = collector_hooks();
        route = new (memory) Route{
            .first_caller = next.is_for_all_callers ? 0
                            : object                ? object->begin
                                                    : caller,
            .last_caller = next.is_for_all_callers ? UINTPTR_MAX
                           : object                ? object->end
                                                   : caller,
            .next = reinterpret_cast<Call::Function>(next.address),
            .function = function,
            .library = hooks != nullptr ? recognise_library(function) : nullptr,
            .hooks = hooks,
            .older = routes.load(),
        };
        while (!routes.compare_exchange_weak(route->older, route)) continue;
    }
    dlerror();  // The program must not find an error of ours.
    return route;
}

}  // namespace strobo::messages
