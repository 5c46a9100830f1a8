find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(strobo_test_support STATIC ${sources})
target_compile_options(strobo_test_support PRIVATE -O0)
target_compile_definitions(strobo_test_support PRIVATE
  STROBO_BUILD_DIR="${PROJECT_BINARY_DIR}" STROBO_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(strobo_test_support PUBLIC strobo_conventions fmt::fmt nlohmann_json::nlohmann_json GTest::gtest)
