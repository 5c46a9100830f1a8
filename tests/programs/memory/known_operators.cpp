// Each function allocates a known amount through one of C++'s operators. The peak comes at the end.
#include <new>
#include <vector>

#include "holding.h"

struct alignas(256) Aligned {
    char bytes[kMiB];
};

C_NAME OWN_FRAME void by_new() { kept(operator new(3 * kMiB)); }
C_NAME OWN_FRAME void by_array_new() { kept(new char[4 * kMiB]); }
C_NAME OWN_FRAME void by_nothrow_new() { kept(new (std::nothrow) char[5 * kMiB]); }
C_NAME OWN_FRAME void by_aligned_new() { kept(new Aligned[6]); }
C_NAME OWN_FRAME void by_vector(std::vector<char>& bytes) { bytes.resize(7 * kMiB), kept(bytes.data()); }

C_NAME OWN_FRAME void deletes_all() {
    delete static_cast<Aligned*>(kept(new Aligned));
    delete[] static_cast<char*>(kept(new char[kMiB]));
    operator delete(kept(operator new(kMiB)), kMiB);
}

C_NAME OWN_FRAME void in_small_objects() {
    for (int i = 0; i < 200000; i++) {
        kept(new char[100]);
        operator delete(kept(operator new(100)), 100);
    }
}

C_NAME OWN_FRAME void at_the_end() { kept(new char[20 * kMiB]); }

static bool is_refused() {
    static int handler_calls;
    std::set_new_handler([] { ++handler_calls, std::set_new_handler(nullptr); });
    try {
        const volatile size_t too_much = SIZE_MAX / 4;
        kept(operator new(too_much));
    } catch (const std::bad_alloc&) {
        return handler_calls == 1;
    }
    return false;
}

int main() {
    CHECK(is_refused());
    std::vector<char> bytes;
    by_new();
    by_array_new();
    by_nothrow_new();
    by_aligned_new();
    by_vector(bytes);
    deletes_all();
    in_small_objects();
    at_the_end();
}
