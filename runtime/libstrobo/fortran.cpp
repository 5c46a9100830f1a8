// The procedures that strobo.F90 declares, in the convention that Fortran compilers on Linux share: a trailing
// underscore, null for an absent argument, and the strings' lengths last. So the module has no object code to link.

#include <algorithm>
#include <cstring>
#include <string_view>

#include "runtime/libstrobo/include/strobo.h"

namespace {

/// Some compilers pass 32 bits and others 64, in the same register or slot.
using FortranLength = int;

/// Without its padding. One that is too long for any call becomes empty, which every call refuses.
class CString {
public:
    CString(const char* text, FortranLength length) : present_(text != nullptr) {
        std::string_view view(present_ ? text : "", present_ ? length : 0);
        view = view.substr(0, view.find_last_not_of(' ') + 1);
        buffer_[view.size() < sizeof buffer_ ? view.copy(buffer_, view.size()) : 0] = '\0';
    }
    operator const char*() const { return present_ ? buffer_ : nullptr; }

private:
    bool present_;
    char buffer_[4352];
};

void give_status(int* status, int result) {
    if (status != nullptr) *status = result;
}

void give_padded(char* result, FortranLength length, std::string_view text) {
    std::fill(result + text.copy(result, length), result + length, ' ');
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

void strobo_region_begin_(const char* name, int* status, FortranLength length) {
    give_status(status, strobo_region_begin(CString(name, length)));
}

void strobo_region_end_(const char* name, int* status, FortranLength length) {
    give_status(status, strobo_region_end(CString(name, length)));
}

void strobo_region_read_(const char* name, int64_t* calls, double* wall, double* cpu, int* status,
                         FortranLength length) {
    strobo_counts counts{-1, -1, -1};
    give_status(status, strobo_region_read(CString(name, length), &counts));
    *calls = counts.calls;
    *wall = counts.wall_seconds;
    *cpu = counts.cpu_seconds;
}

void strobo_region_count_(const char* name, const char* event, int64_t* count, int* status, FortranLength name_length,
                          FortranLength event_length) {
    give_status(status, strobo_region_count(CString(name, name_length), CString(event, event_length), count));
}

void strobo_region_reset_(const char* name, int* status, FortranLength length) {
    give_status(status, strobo_region_reset(CString(name, length)));
}

void strobo_set_events_(const char* events, int* status, FortranLength length) {
    give_status(status, strobo_set_events(CString(events, length)));
}

void strobo_set_scope_(const int* scope, int* status) { give_status(status, strobo_set_scope(*scope)); }
void strobo_set_format_(const int* format, int* status) { give_status(status, strobo_set_format(*format)); }

void strobo_print_(const char* path, int* status, FortranLength length) {
    give_status(status, strobo_print(CString(path, length)));
}

void strobo_append_(const char* path, int* status, FortranLength length) {
    give_status(status, strobo_append(CString(path, length)));
}

void strobo_pause_(int* status) { give_status(status, strobo_pause()); }
void strobo_resume_(int* status) { give_status(status, strobo_resume()); }

void strobo_note_(const char* text, int* status, FortranLength length) {
    give_status(status, strobo_note(CString(text, length)));
}

void strobo_strerror_(char* result, FortranLength length, const int* code) {
    give_padded(result, length, strobo_strerror(*code));
}

void strobo_last_error_(char* result, FortranLength length) { give_padded(result, length, strobo_last_error()); }
}
#pragma GCC visibility pop
