#pragma once
// For the wrapper of syscall(): the calls that read, write, sync or close descriptors.

namespace strobo::collector {

bool is_descriptor_call(long number) noexcept;
long make_descriptor_call(long number, long a, long b, long c, long d, long e, long f,
                          long (*next)(long, long, long, long, long, long, long));

}  // namespace strobo::collector
