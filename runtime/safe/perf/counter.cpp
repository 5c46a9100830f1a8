#include "runtime/safe/perf/counter.h"

#include <sys/mman.h>
#include <unistd.h>

#include "runtime/safe/kernel/raw_call.h"

namespace strobo::perf {

size_t page_size() noexcept { return static_cast<size_t>(getpagesize()); }

Counter::~Counter() {
    if (page_ != nullptr) raw_call(SYS_munmap, page_, page_size());
    if (descriptor_ >= 0) raw_call(SYS_close, descriptor_);
}

void Counter::allow_user_reads() noexcept {
    const long address = raw_call(SYS_mmap, nullptr, page_size(), PROT_READ, MAP_SHARED, descriptor_, 0);
    if (!call_failed(address)) page_ = reinterpret_cast<Page*>(address);  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace strobo::perf
