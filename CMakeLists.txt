cmake_minimum_required(VERSION 3.21)
project(strobo VERSION 0.1.0 DESCRIPTION "A sampling profiler for scientific and parallel programs" LANGUAGES C CXX)

option(STROBO_TESTS "Build the tests" OFF)
option(STROBO_SANITIZER_TESTS "With the tests, build the offline code again for sanitizers and fuzzers" ON)
option(STROBO_WERROR "Treat warnings as errors" OFF)
option(STROBO_OFFLINE "Build the strobo command; without it, only what runs inside a program" ON)

# conda's compilers have a C library of their own, so the system's headers and libraries must not come first.
cmake_path(SET conda_prefix "$ENV{CONDA_PREFIX}")
cmake_path(IS_PREFIX conda_prefix "${CMAKE_CXX_COMPILER}" compiler_is_in_prefix)
if(conda_prefix AND compiler_is_in_prefix)
  set(CMAKE_PREFIX_PATH "${conda_prefix}" CACHE PATH "Where to look for libraries first")
endif()

include(cmake/conventions.cmake)

add_subdirectory(runtime)
add_subdirectory(collector)
if(STROBO_OFFLINE)
  add_subdirectory(offline)
  add_subdirectory(packaging)
endif()
if(STROBO_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
