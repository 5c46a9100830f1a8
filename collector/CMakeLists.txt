# Each library starts before any constructor, when another's string functions may not work yet.
add_library(strobo_string_functions OBJECT system/string_functions.cpp)
target_link_libraries(strobo_string_functions PRIVATE strobo_conventions strobo_libc_only)
target_compile_options(strobo_string_functions PRIVATE -O2 -U_FORTIFY_SOURCE)

strobo_add_subfolders()

if(CMAKE_SYSTEM_PROCESSOR STREQUAL "aarch64")
  set(other_architecture x86_64)
else()
  set(other_architecture aarch64)
endif()

# The collector's own code, which benchmarks link too.
file(GLOB core_sources CONFIGURE_DEPENDS files/*.cpp limits/*.cpp python/*.cpp sampling/*.cpp signals/*.cpp sources/*.cpp
  store/*.cpp system/*.cpp unwind/*.cpp unwind/libunwind/*.cpp)
list(FILTER core_sources EXCLUDE REGEX "/(${other_architecture}|string_functions)\\.cpp$")
add_library(strobo_collector STATIC ${core_sources})
target_link_libraries(strobo_collector PUBLIC
  strobo_conventions strobo_sampled_counts strobo_format strobo_settings Threads::Threads ${CMAKE_DL_LIBS}
  PRIVATE strobo_libc_only)
# libunwind is embedded and not linked: see unwind/libunwind/embedded.h.
pkg_check_modules(LIBUNWIND REQUIRED libunwind-generic)
find_library(STROBO_LIBUNWIND_FILE libunwind-generic.so HINTS ${LIBUNWIND_LIBRARY_DIRS} REQUIRED)
target_include_directories(strobo_collector SYSTEM PRIVATE ${LIBUNWIND_INCLUDE_DIRS})
target_compile_definitions(strobo_collector PRIVATE STROBO_LIBUNWIND_FILE="${STROBO_LIBUNWIND_FILE}")
# Any other model of thread-local storage can call malloc. Fortified calls can abort. Probing would make all of a
# large frame resident.
target_compile_options(strobo_collector PUBLIC -ftls-model=initial-exec -U_FORTIFY_SOURCE -fno-stack-clash-protection)

file(GLOB interpose_sources CONFIGURE_DEPENDS interpose/*.cpp)
add_library(strobo-preload SHARED ${interpose_sources})
target_link_libraries(strobo-preload PRIVATE strobo_string_functions strobo_collector strobo_libc_only)
# Wrappers pass calls on as tail calls, whatever the build type.
target_compile_options(strobo-preload PRIVATE -O2)
target_link_options(strobo-preload PRIVATE
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map"
  -static-libgcc LINKER:--exclude-libs=ALL,--gc-sections,--as-needed,--no-undefined,-z,now,-z,nodelete
  # Fewer mappings and fewer pages for each process to touch as it starts: see kLargeGlobal.
  LINKER:-z,noseparate-code,--sort-section=alignment
  # zstd would otherwise call the tracing hooks of a program that has them.
  $<$<STREQUAL:${CMAKE_SYSTEM_PROCESSOR},x86_64>:LINKER:-z,nodynamic-undefined-weak>)

install(TARGETS strobo-preload LIBRARY DESTINATION lib)
