// Exports each call of calls.h under both its names. Fortran's bindings, and tools that the executable holds, reach
// the library by the PMPI name.

#include "collector/messages/short_way.h"

#define WRAPPER(symbol, name)                                                                                    \
    constinit Export export_##symbol{signature_##name, #symbol, "PMPI_" #name};                                  \
    extern "C" [[gnu::visibility("default")]] int symbol(Word a, Word b, Word c, Word d, Word e, Word f, Word g, \
                                                         Word h, Word i, Word j, Word k, Word l, Word m) {       \
        const void* caller = __builtin_return_address(0);                                                        \
        if constexpr (has_short_way(signature_##name))                                                           \
            return intercept_shortly<signature_##name.pattern>(export_##symbol, caller, a, b, c, d, e, f, g);    \
        Words words{a, b, c, d, e, f, g, h, i, j, k, l, m};                                                      \
        return intercept(export_##symbol, caller, words);                                                        \
    }

#define CALL(name, pattern, form, wide, letters)                                       \
    constexpr Signature signature_##name{Pattern::pattern, Form::form, wide, letters}; \
    WRAPPER(MPI_##name, name)                                                          \
    WRAPPER(PMPI_##name, name)

namespace strobo::messages {

#include "collector/messages/calls.h"

}  // namespace strobo::messages
