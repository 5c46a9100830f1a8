strobo_add_subfolders()

if(CMAKE_SYSTEM_PROCESSOR STREQUAL "aarch64")
  set(other_architecture x86_64)
else()
  set(other_architecture aarch64)
endif()

# The collector's own code, which benchmarks link too.
file(GLOB core_sources CONFIGURE_DEPENDS sampling/*.cpp signals/*.cpp store/*.cpp system/*.cpp unwind/*.cpp)
list(FILTER core_sources EXCLUDE REGEX "/(${other_architecture}|string_functions)\\.cpp$")
add_library(strobo_collector STATIC ${core_sources})
target_link_libraries(strobo_collector PUBLIC
  strobo_conventions strobo_collector_counters strobo_format strobo_settings Threads::Threads ${CMAKE_DL_LIBS}
  PRIVATE strobo_libc_only)
# Any other model of thread-local storage can call malloc. Fortified calls can abort.
target_compile_options(strobo_collector PUBLIC -ftls-model=initial-exec -U_FORTIFY_SOURCE)

file(GLOB interpose_sources CONFIGURE_DEPENDS interpose/*.cpp)
add_library(strobo-preload SHARED ${interpose_sources} system/string_functions.cpp)
set_source_files_properties(system/string_functions.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_link_libraries(strobo-preload PRIVATE strobo_collector strobo_libc_only)
# Wrappers pass calls on as tail calls, whatever the build type.
target_compile_options(strobo-preload PRIVATE -O2)
target_link_options(strobo-preload PRIVATE
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map"
  -static-libgcc LINKER:--exclude-libs=ALL,--gc-sections,--as-needed,--no-undefined,-z,now,-z,nodelete
  # zstd would otherwise call the tracing hooks of a program that has them.
  $<$<STREQUAL:${CMAKE_SYSTEM_PROCESSOR},x86_64>:LINKER:-z,nodynamic-undefined-weak>)

# libunwind, behind a library of ours that the collector opens in a namespace of its own.
pkg_check_modules(LIBUNWIND REQUIRED IMPORTED_TARGET libunwind-generic)
add_library(strobo-unwind SHARED unwind/rules/find_rule.cpp unwind/rules/libc_stand_ins.cpp)
target_link_libraries(strobo-unwind PRIVATE strobo_conventions strobo_libc_only PkgConfig::LIBUNWIND)
target_link_options(strobo-unwind PRIVATE LINKER:--as-needed,--no-undefined,-z,now)
set_target_properties(strobo-unwind PROPERTIES UNITY_BUILD OFF)
add_dependencies(strobo-preload strobo-unwind)

install(TARGETS strobo-preload strobo-unwind LIBRARY DESTINATION lib)
