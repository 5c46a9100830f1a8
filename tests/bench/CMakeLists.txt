# Only the target `benchmarks` builds this folder. scripts/bench runs it.
find_package(benchmark REQUIRED)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")

add_custom_target(benchmarks)

# NAME.cpp is a benchmark, bench_NAME. programs/ has what benchmarks start: plugin_NAME.so, or else NAME.
file(GLOB sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *.cpp programs/*.c programs/*.cpp)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  if(name MATCHES "^plugin_")
    add_library(bench_${name} SHARED EXCLUDE_FROM_ALL ${source})
  else()
    add_executable(bench_${name} EXCLUDE_FROM_ALL ${source})
  endif()
  set_target_properties(bench_${name} PROPERTIES UNITY_BUILD OFF)
  target_compile_options(bench_${name} PRIVATE -g)
  target_link_options(bench_${name} PRIVATE LINKER:--as-needed)
  target_link_libraries(bench_${name} PRIVATE strobo_conventions Threads::Threads ${CMAKE_DL_LIBS} m)
  if(source MATCHES "\\.cpp$")
    target_link_libraries(bench_${name} PRIVATE strobo_all strobo_test_support)
  endif()
  if(source MATCHES "^programs/")
    set_target_properties(bench_${name} PROPERTIES OUTPUT_NAME ${name} PREFIX "")
  else()
    target_link_libraries(bench_${name} PRIVATE benchmark::benchmark_main)
  endif()
  add_dependencies(benchmarks bench_${name})
endforeach()
target_link_libraries(bench_regions PRIVATE strobo_library)

target_link_libraries(bench_handler PRIVATE strobo_collector)
