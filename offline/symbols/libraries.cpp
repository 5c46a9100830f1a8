#include "offline/symbols/libraries.h"

#include <algorithm>
#include <initializer_list>

namespace strobo::symbols {
namespace {

bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> prefixes) {
    return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return text.starts_with(prefix); });
}

}  // namespace

Library library_named(std::string_view file_name) {
    // "libc-2.28.so", and "libgomp-a34b3233.so.1" in a Python wheel.
    const std::string_view stem = file_name.substr(0, file_name.find_first_of(".-"));
    const auto is = [&](std::initializer_list<std::string_view> stems) {
        return std::ranges::find(stems, stem) != stems.end();
    };
    if (file_name == kVdso) return Library::c;
    if (file_name.find(".so") == std::string_view::npos) return Library::other;
    if (is({"libc", "libpthread", "librt", "libdl", "ld"})) return Library::c;
    if (is({"libgomp", "libomp", "libiomp5", "libnvomp", "libcraymp"})) return Library::openmp;
    if (is({"libmpi", "libmpich", "libmpifort", "libmpichfort", "libmpicxx", "libmpichcxx"}) ||
        starts_with_any(file_name,
                        {"libmpi_mpifh", "libmpi_usempi", "libmpi_cxx", "libmpi_gnu", "libmpi_cray", "libmpi_intel",
                         "libmpi_nvidia", "libmpi_aocc", "libmpi_amd", "libmpi_ibm", "libmpi_abi", "libmpifort_",
                         "libopen-pal", "libopen-rte", "libmca_common", "mca_"})) {
        return Library::mpi;
    }
    return Library::other;
}

bool is_system_path(std::string_view path) {
    return starts_with_any(path, {"/usr/", "/lib/", "/lib64/", "/bin/", "/sbin/", "/nix/store/", kVdso}) &&
           !starts_with_any(path, {"/usr/local/", "/usr/src/"});
}

}  // namespace strobo::symbols
