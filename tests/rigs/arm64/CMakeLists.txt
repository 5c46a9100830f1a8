# One test boots the guest, and the others read what it left behind.
set(folder "${PROJECT_BINARY_DIR}/tests/arm64")
add_test(NAME Arm64.Boots COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/run.sh" "${folder}")
set_tests_properties(Arm64.Boots PROPERTIES FIXTURES_SETUP arm64 SKIP_RETURN_CODE 77 TIMEOUT 900 COST 1000)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(rig_arm64 ${sources})
target_compile_options(rig_arm64 PRIVATE -O0)
target_link_libraries(rig_arm64 PRIVATE strobo_test_support GTest::gmock GTest::gtest_main)
add_dependencies(rig_arm64 strobo_command)
gtest_discover_tests(rig_arm64 DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 PROPERTIES FIXTURES_REQUIRED arm64)
