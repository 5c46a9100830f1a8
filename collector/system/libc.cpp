#include "collector/system/libc.h"

#include <dlfcn.h>
#include <sys/auxv.h>

#include "collector/system/architecture.h"
#include "collector/system/memory.h"

namespace strobo::collector {

bool find_libc() noexcept {
    page_bytes = getauxval(AT_PAGESZ);
    // A lookup by version passes over interposers, whose symbols have none.
    const auto find = []<typename Function>(Function& function, const char* name, const char* version) {
        function = reinterpret_cast<Function>(dlvsym(RTLD_NEXT, name, version));
        return function != nullptr;
    };
    return find(libc.clock_gettime, "clock_gettime", "GLIBC_2.17") && find(libc.clone, "clone", kFirstLibcVersion) &&
           find(libc.sigaction, "sigaction", kFirstLibcVersion) &&
           find(libc.sigprocmask, "sigprocmask", kFirstLibcVersion);
}

}  // namespace strobo::collector
