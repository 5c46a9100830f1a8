#include "offline/call_tree/code_kinds.h"

#include <algorithm>
#include <optional>
#include <span>

#include "offline/symbols/libraries.h"
#include "offline/symbols/names.h"
#include "offline/symbols/rust_runtime.h"

namespace strobo::call_tree {
namespace {

using profile::CodeKind;

struct KindRule {
    CodeKind kind;
    /// Names, each followed by a space. One that ends in * stands for all that begin so.
    std::string_view names;
};

/// By a library's file name up to its first dot or hyphen. symbols/libraries.cpp knows those of MPI and OpenMP. The
/// first rule that matches counts.
constexpr KindRule kLibraryRules[] = {
    {CodeKind::fft, "libfftw* libmkl_cdft* libpfft libheffte libkissfft* libpocketfft _pocketfft* pypocketfft "},
    {CodeKind::math,
     "libm libmvec libimf libsvml libamdlibm libalm libsleef* libquadmath libpgmath libnvcpumath libmkl_vml* "
     "libamath* "},
    {CodeKind::blas,
     "libblas libblas64 libcblas libgslcblas liblapack* libopenblas* libscipy_openblas* libblis* libflame "
     "libflexiblas* libmkl_* libatlas libsatlas libtatlas libf77blas libscalapack* libblacs* libsci_* libarmpl* "
     "libessl* libnvpl_blas* libnvpl_lapack* libelpa* "},
    {CodeKind::allocator, "libjemalloc* libtcmalloc* libmimalloc* libtbbmalloc* libhoard libmemkind "},
    {CodeKind::io, "libhdf5* libnetcdf* libpnetcdf libadios* libsion* libcfitsio libaio liburing liblustreapi "},
    {CodeKind::gpu,
     "libcuda libcudart libcublas* libcufft* libcusolver* libcusparse* libcurand libcudnn* libnccl libnvidia "
     "libamdhip* libhsa libhipblas* libhipfft librocblas librocfft librocsolver librccl libze_* libOpenCL libpocl "
     "libsycl libomptarget libigdrcl libamdocl64 libintelocl libMesaOpenCL libRusticlOpenCL "},
    {CodeKind::interpreter,
     "libpython* libpypy* libperl libruby liblua* libR libtcl* libjvm libjli libnode libjulia liboctinterp "},
    {CodeKind::mpi, "libucp libucs libuct* libucm libucc libfabric libpsm2 libpmix libpmi libpmi2 libhcoll "},
    {CodeKind::other,
     "libstdc++ libc++ libc++abi libgcc_s libgfortran libflang* libifcore* libintlc libirc libunwind libz libzstd "
     "libstrobo libgsl libboost_* libtbb libmetis libparmetis libscotch libptscotch libsuperlu* libarpack libmlx5 "},
};

/// By a program's name without its version.
constexpr std::string_view kInterpreters =
    "python pypy perl ruby lua luajit R tclsh java node nodejs julia octave bash dash sh zsh ";

/// libc's functions, without leading underscores and without the prefixes of its inner names.
constexpr KindRule kLibcRules[] = {
    {CodeKind::allocator,
     "malloc* calloc realloc reallocarray free cfree memalign posix_memalign aligned_alloc valloc pvalloc mid_memalign "
     "int_malloc int_free* int_realloc int_memalign sysmalloc* systrim mtrim unlink_chunk munmap_chunk mremap_chunk "
     "tcache_* arena_get* heap_trim grow_heap new_heap alloc_new_heap default_morecore glibc_morecore sbrk brk "},
    {CodeKind::io,
     "IO_* read readv read_nocancel write writev write_nocancel pread* pwrite* open open64* openat* open_nocancel "
     "creat creat64 close close_nocancel lseek* llseek fsync fdatasync sync syncfs sync_file_range msync fallocate* "
     "posix_fallocate* ftruncate* truncate* stat stat64 statx fstat* lstat* xstat* fxstat* lxstat* access faccessat "
     "unlink unlinkat rename* mkdir* rmdir opendir readdir* closedir getdents* sendfile* copy_file_range aio_* fopen* "
     "fdopen freopen* fclose fread* fwrite* fflush* fgets* fputs* fgetc* fputc* getc putc putchar puts getline "
     "getdelim fseek* ftell* printf* fprintf* vfprintf* scanf fscanf vfscanf* new_do_write uflow underflow overflow "
     "vprintf* dprintf* vdprintf* sprintf* vsprintf* snprintf* vsnprintf* asprintf* vasprintf* sscanf vsscanf strtod* "
     "strtof* strtold* atof recv recvfrom recvmsg recvmmsg send sendto sendmsg sendmmsg "},
};

/// Names that a library reserves, wherever they are: in a language's runtime, or linked into the program.
constexpr KindRule kReservedNameRules[] = {
    {CodeKind::allocator, "malloc calloc realloc free _int_malloc _int_free je_* tcmalloc::* "},
    {CodeKind::fft, "fftw_* fftwf_* fftwl_* mkl_dft_* "},
    {CodeKind::blas,
     "cblas_* LAPACKE_* mkl_blas_* mkl_lapack_* bli_* sgemm_* dgemm_* cgemm_* zgemm_* sgemv_* dgemv_* cgemv_* "
     "zgemv_* "},
    {CodeKind::io,
     "_gfortran_st_* _gfortran_transfer_* _gfortrani_st_* std::basic_filebuf* std::__basic_file* "
     "std::num_put* std::num_get* std::ostream::_M_insert* std::istream::_M_extract* "},
    // GROMACS passes messages between its threads with these.
    {CodeKind::mpi, "tMPI_* "},
    {CodeKind::interpreter, "_PyEval_* PyEval_* _PyObject_* PyObject_* _PyFunction_* PyRun_* "},
    {CodeKind::gpu, "cudart::* __cudart* libcudart_static* "},
    {CodeKind::other, "std::* __gnu_cxx::* Eigen::* boost::* _start [plt] "},
};

bool is_listed(std::string_view name, std::string_view names) {
    for (size_t end = 0; (end = names.find(' ')) != std::string_view::npos; names.remove_prefix(end + 1)) {
        if (names[end - 1] == '*' ? name.starts_with(names.substr(0, end - 1)) : name == names.substr(0, end))
            return true;
    }
    return false;
}

std::optional<CodeKind> kind_by(std::span<const KindRule> rules, std::string_view name) {
    const auto rule = std::ranges::find_if(rules, [&](const KindRule& one) { return is_listed(name, one.names); });
    return rule != rules.end() ? std::optional(rule->kind) : std::nullopt;
}

bool is_of_installed_package(const std::string& path) {
    constexpr std::string_view kFolders[] = {"/site-packages/", "/dist-packages/", "/lib-dynload/"};
    return std::ranges::any_of(kFolders,
                               [&](std::string_view folder) { return path.find(folder) != std::string::npos; });
}

/// Compilers and libraries are often installed outside the system's folders.
bool is_library_header(const std::string& path) {
    constexpr std::string_view kFolders[] = {"/usr/include/", "/usr/local/include/", "/include/c++/",
                                             "/lib/gcc/",     "/lib/clang/",         "/Eigen/src/"};
    return std::ranges::any_of(kFolders,
                               [&](std::string_view folder) { return path.find(folder) != std::string::npos; });
}

/// "__GI___libc_malloc" becomes "malloc", and "__read_chk" becomes "read".
std::string_view plain_libc_name(std::string_view name) {
    for (const std::string_view prefix : {"GI_", "libc_", "isoc99_", "isoc23_", ""}) {
        name.remove_prefix(std::min(name.find_first_not_of('_'), name.size()));
        if (name.starts_with(prefix)) name.remove_prefix(prefix.size());
    }
    if (constexpr std::string_view kFortified = "_chk"; name.ends_with(kFortified))
        name.remove_suffix(kFortified.size());
    return name;
}

CodeKind kind_of_function(const profile::Function& function, const profile::Profile& profile) {
    const profile::Module& module = profile.modules[function.module];
    const std::string_view name = function.name;
    // A library of a known kind keeps what it uses inside, such as a copy of the C++ library's templates.
    if (module.kind != CodeKind::own && module.kind != CodeKind::other) return module.kind;
    if (symbols::library_named(module.name) == symbols::Library::c) {
        return kind_by(kLibcRules, plain_libc_name(name)).value_or(CodeKind::other);
    }
    if (is_of_openmp_runtime(name)) return CodeKind::openmp;
    if (name.starts_with("operator new") || name.starts_with("operator delete")) return CodeKind::allocator;
    if (const auto kind = kind_by(kReservedNameRules, name)) return *kind;
    if (name.ends_with("@plt")) return CodeKind::other;
    if (symbols::is_of_rust_runtime(name, function.file ? profile.files[*function.file].path : ""))
        return CodeKind::other;
    if (!function.file) return module.kind;
    // Code from the system's headers is compiled into the user's modules. A system program's own sources may lie among
    // the system's files too.
    const std::string& path = profile.files[*function.file].path;
    return is_library_header(path) || (!module.system && symbols::is_system_path(path)) ? CodeKind::other : module.kind;
}

}  // namespace

CodeKind kind_of_module(const profile::Module& module) {
    const std::string_view name = module.name;
    // Such as [vdso] and [JIT].
    if (name.empty() || name.starts_with('[')) return CodeKind::other;
    if (!module.is_library()) {
        const std::string_view program = name.substr(0, name.find_last_not_of("0123456789.") + 1);
        // Free-threaded and debug builds have a letter after the version.
        return is_listed(program, kInterpreters) || name.starts_with("python3.") ? CodeKind::interpreter
                                                                                 : CodeKind::own;
    }
    switch (symbols::library_named(name)) {
        case symbols::Library::mpi:
            return CodeKind::mpi;
        case symbols::Library::openmp:
            return CodeKind::openmp;
        case symbols::Library::c:
            return CodeKind::other;
        case symbols::Library::other:
            break;
    }
    if (const auto kind = kind_by(kLibraryRules, stem_of_library(name))) return *kind;
    return module.system || is_of_installed_package(module.path) ? CodeKind::other : CodeKind::own;
}

bool is_unknown_library(const profile::Module& module) {
    return module.kind == CodeKind::other && module.is_library() &&
           symbols::library_named(module.name) == symbols::Library::other &&
           !kind_by(kLibraryRules, stem_of_library(module.name));
}

std::string_view stem_of_library(std::string_view file_name) {
    return file_name.substr(0, file_name.find_first_of(".-"));
}

void classify(profile::Function& function, const profile::Profile& profile) {
    function.kind = kind_of_function(function, profile);
    function.unnamed = function.name.starts_with(profile.modules[function.module].name + "+0x");
    function.folded = function.name.find(symbols::kBetweenFoldedNames) != std::string::npos;
    function.parallel_region = function.name.find(symbols::kRegionWithoutParent) != std::string::npos;
}

bool is_of_openmp_runtime(std::string_view function) {
    return function.starts_with("GOMP_") || function.starts_with("gomp_") || function.starts_with("__kmp");
}

}  // namespace strobo::call_tree
