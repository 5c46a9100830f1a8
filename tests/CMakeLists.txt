find_package(GTest REQUIRED)
include(GoogleTest)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/bin")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/bin")

# strobo_test_suite(NAME): one GoogleTest program from the .cpp files in the calling folder.
function(strobo_test_suite name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(${name} ${sources})
  # Tests spend their time waiting for other programs, and compile three times faster unoptimised.
  target_compile_options(${name} PRIVATE -O0)
  target_link_libraries(${name} PRIVATE strobo_test_support GTest::gmock GTest::gtest_main ${ARGN})
  set(discovery DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES DISCOVERY_TIMEOUT 60 PROPERTIES TIMEOUT 300)
  gtest_discover_tests(${name} TEST_FILTER "-*Alone.*" ${discovery})
  # A test suite whose name ends in Alone needs the cores to itself.
  gtest_discover_tests(${name} TEST_FILTER "*Alone.*" ${discovery} RUN_SERIAL ON)
endfunction()

# strobo_test_program(SOURCE [FLAG...]): a program to profile, named after its source. See test_program().
function(strobo_test_program source)
  cmake_path(GET source STEM name)
  add_executable(program_${name} ${source})
  set_target_properties(program_${name} PROPERTIES OUTPUT_NAME ${name} CXX_VISIBILITY_PRESET default UNITY_BUILD OFF)
  target_compile_options(program_${name} PRIVATE -O2 -g -UNDEBUG ${ARGN})
  target_include_directories(program_${name} PRIVATE "${PROJECT_SOURCE_DIR}/tests/programs")
  target_link_libraries(program_${name} PRIVATE Threads::Threads ${CMAKE_DL_LIBS} m ${ARGN})
endfunction()

# strobo_test_plugin(SOURCE [FLAG...]): the same for a library, NAME.so.
function(strobo_test_plugin source)
  cmake_path(GET source STEM name)
  add_library(program_${name} SHARED ${source})
  set_target_properties(program_${name} PROPERTIES
    OUTPUT_NAME ${name} PREFIX "" CXX_VISIBILITY_PRESET default UNITY_BUILD OFF)
  target_compile_options(program_${name} PRIVATE -O2 -g -UNDEBUG ${ARGN})
  target_include_directories(program_${name} PRIVATE "${PROJECT_SOURCE_DIR}/tests/programs")
  target_link_libraries(program_${name} PRIVATE Threads::Threads ${CMAKE_DL_LIBS} ${ARGN})
endfunction()

strobo_add_subfolders()
