# What runs in the guest: the collector, libstrobo, the commands that open events, and programs to measure.
cmake_minimum_required(VERSION 3.21)
project(strobo_guest LANGUAGES C CXX)
cmake_path(SET root NORMALIZE "${CMAKE_CURRENT_SOURCE_DIR}/../../../..")

set(CMAKE_UNITY_BUILD ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_SKIP_RPATH ON)
set(STROBO_OFFLINE OFF)
set(STROBO_WERROR ON)
# The libraries' own needs are met in the guest.
add_link_options(LINKER:--allow-shlib-undefined)
add_subdirectory("${root}" strobo)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${strobo_BINARY_DIR}/bin")
add_subdirectory("${root}/offline/run" run)

# One unoptimised file compiles in a fraction of the time. Its header-only libraries are the host's.
file(GLOB command_sources CONFIGURE_DEPENDS "${root}/offline/table/*.cpp" "${root}/offline/inventory/*.cpp"
  "${root}/offline/stat/msr/*.cpp" "${root}/offline/stat/*.cpp")
add_executable(guest_commands ${command_sources}
  "${root}/offline/cli/main.cpp" "${root}/offline/cli/inventory.cpp" "${root}/offline/cli/stat_command.cpp")
set_target_properties(guest_commands PROPERTIES
  OUTPUT_NAME strobo-commands RUNTIME_OUTPUT_DIRECTORY "${strobo_BINARY_DIR}/lib")
target_compile_definitions(guest_commands PRIVATE FMT_HEADER_ONLY)
target_compile_options(guest_commands PRIVATE -include fmt/format.h -idirafter /usr/include)
target_link_libraries(guest_commands PRIVATE strobo_exact_counts strobo_settings)
foreach(target guest_commands strobo_run strobo_front strobo_events strobo_machine strobo_metrics)
  target_compile_options(${target} PRIVATE -O0)
endforeach()

set(cases baseline_thread deep_recursion fibers fork_child own_sigprof segv_longjmp signals_all_handled small_altstack)
list(TRANSFORM cases REPLACE ".+" "${root}/tests/programs/cases/\\0.c")
file(GLOB programs CONFIGURE_DEPENDS programs/*.c)
list(APPEND programs "${root}/tests/programs/events/open_descriptors.c" "${root}/tests/programs/events/pfm_encode.c"
  "${root}/tests/calibration/workload.c")
foreach(source IN LISTS programs cases)
  cmake_path(GET source STEM name)
  add_executable(${name} "${source}")
  set_target_properties(${name} PROPERTIES UNITY_BUILD OFF)
  target_include_directories(${name} PRIVATE "${root}/tests/programs")
  target_compile_options(${name} PRIVATE -O2 -g -UNDEBUG)
  target_link_libraries(${name} PRIVATE -pthread -Wl,--as-needed strobo_library m)
endforeach()
target_compile_definitions(fibers PRIVATE HOT_SECONDS=0.6)
target_include_directories(pfm_encode SYSTEM PRIVATE "${STROBO_PFM_INCLUDE}")
target_link_libraries(pfm_encode PRIVATE "${STROBO_PFM_LIBRARY}")
