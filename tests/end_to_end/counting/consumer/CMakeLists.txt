# A user's project, which package_test.cpp builds against an installed libstrobo.
cmake_minimum_required(VERSION 3.16)
project(consumer C CXX Fortran)
find_package(strobo 0.1 REQUIRED)

add_compile_options(-Wall -Wextra -Wpedantic -Werror)
set(CMAKE_C_STANDARD 99)
set(CMAKE_CXX_STANDARD 11)

add_executable(in_c main.c)
add_executable(in_cpp main.cpp)
add_executable(in_fortran main.f90)
target_link_libraries(in_c PRIVATE strobo::strobo)
target_link_libraries(in_cpp PRIVATE strobo::strobo)
target_link_libraries(in_fortran PRIVATE strobo::fortran)
if(STROBO_DISABLE)
  target_compile_options(strobo_fortran PRIVATE -Wno-unused-dummy-argument)
endif()
