# The offline code is built a second time, in build/sanitized, by Clang with ASan, UBSan and libFuzzer's coverage.
# That one build serves the unit suites and the fuzzers. Each NAME.cpp here is a fuzzer, fuzz_NAME.
find_package(fmt REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
set(fuzzers)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  list(APPEND fuzzers fuzz_${name})
  # The ordinary build has them too, for the sake of clang-tidy.
  add_executable(fuzz_${name} EXCLUDE_FROM_ALL ${source})
  target_link_libraries(fuzz_${name} PRIVATE strobo_conventions fmt::fmt)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
endforeach()
target_link_libraries(fuzz_blobs PRIVATE strobo_read strobo_archive)
target_link_libraries(fuzz_table PRIVATE strobo_read strobo_archive)
target_link_libraries(fuzz_archive PRIVATE strobo_read strobo_archive strobo_views strobo_export)
if(TARGET fuzz_event_list)
  target_link_libraries(fuzz_event_list PRIVATE strobo_events)
endif()
if(STROBO_SANITIZED OR NOT STROBO_SANITIZER_TESTS)
  return()
endif()

find_program(STROBO_CLANG clang)
find_program(STROBO_CLANGXX clang++)
find_program(STROBO_LLD ld.lld)
if(NOT STROBO_CLANG OR NOT STROBO_CLANGXX OR NOT STROBO_LLD)
  add_test(NAME Sanitized.NeedsClang COMMAND false)
  set_tests_properties(Sanitized.NeedsClang PROPERTIES SKIP_RETURN_CODE 1)
  return()
endif()

set(suites unit_reader report_tests)
set(sanitized "${PROJECT_BINARY_DIR}/sanitized")
string(JOIN " " flags -O0 -gline-tables-only -D_GLIBCXX_ASSERTIONS
  -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all
  # These halve the code, and make it quicker to build and to fuzz.
  -fsanitize-address-outline-instrumentation
  "\"-fsanitize-ignorelist=${CMAKE_CURRENT_SOURCE_DIR}/unchecked.txt\""
  "\"-fsanitize-coverage-ignorelist=${CMAKE_CURRENT_SOURCE_DIR}/unexplored.txt\"")
include(ExternalProject)
cmake_host_system_information(RESULT cores QUERY NUMBER_OF_LOGICAL_CORES)
ExternalProject_Add(sanitized
  SOURCE_DIR "${PROJECT_SOURCE_DIR}"
  BINARY_DIR "${sanitized}"
  CMAKE_ARGS --log-level=WARNING -DSTROBO_TESTS=ON -DSTROBO_SANITIZED=ON -DSTROBO_WERROR=${STROBO_WERROR}
    -DCMAKE_BUILD_TYPE=Sanitized -DCMAKE_CXX_FLAGS_SANITIZED=${flags} -DCMAKE_UNITY_BUILD=ON
    -DCMAKE_C_COMPILER=${STROBO_CLANG} -DCMAKE_CXX_COMPILER=${STROBO_CLANGXX}
    # GNU ld takes ten times as long over these programs.
    -DCMAKE_EXE_LINKER_FLAGS_SANITIZED=-fuse-ld=lld
  # It outlasts the outer build, so it needs every core too.
  BUILD_COMMAND "${CMAKE_COMMAND}" --build . --parallel ${cores} --target ${suites} ${fuzzers}
  BUILD_ALWAYS ON
  INSTALL_COMMAND "")

# These simulations repeat one calculation thousands of times, which takes minutes under the sanitizers. The ordinary
# build runs them, and ImbalanceNoise.OneSlowRank takes the same code through the sanitizers.
set(repeats ImbalanceNoise.EvenJobs*:ImbalanceNoise.TheLuckiest*:ImbalanceNoise.WorkThatVaries*)
foreach(suite IN LISTS suites)
  add_test(NAME Sanitized.${suite} COMMAND "${sanitized}/tests/bin/${suite}" --gtest_brief=1 --gtest_filter=-${repeats})
  # The longest tests start first, so that no core is idle at the end.
  set_tests_properties(Sanitized.${suite} PROPERTIES COST 100)
endforeach()
foreach(fuzzer IN LISTS fuzzers)
  string(REPLACE fuzz_ "" name ${fuzzer})
  add_test(NAME Fuzz.${name} COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/run" ${name} 3 -seed=1)
  set_tests_properties(Fuzz.${name} PROPERTIES ENVIRONMENT "BUILD=${PROJECT_BINARY_DIR}")
endforeach()
