#pragma once

namespace strobo::collector {

/// As dlsym with RTLD_NEXT, but quicker. Another library's constructor can call a wrapper before ours has run, and
/// dlsym would then free the message of dlerror, which may be just what it is printing. Null if only the loader can
/// tell.
void* find_next_without_loader(const char* name) noexcept;

/// Has the collector call the kernel's clock_gettime directly. Each read and write looks at the clock twice, and libc's
/// function adds as much again.
void bind_clock_to_vdso() noexcept;

}  // namespace strobo::collector
