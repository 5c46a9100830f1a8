find_package(CLI11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(strobo_command ${sources})
set_target_properties(strobo_command PROPERTIES OUTPUT_NAME strobo)
target_link_libraries(strobo_command PRIVATE strobo_all CLI11::CLI11 fmt::fmt)
install(TARGETS strobo_command RUNTIME DESTINATION bin)
