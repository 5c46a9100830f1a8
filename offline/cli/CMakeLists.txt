find_package(CLI11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(strobo_command ${sources})
# bin/strobo (offline/run/front) hands over to it.
set_target_properties(strobo_command PROPERTIES
  OUTPUT_NAME strobo-commands RUNTIME_OUTPUT_DIRECTORY "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}")
add_dependencies(strobo_command strobo_front)
target_link_libraries(strobo_command PRIVATE strobo_all CLI11::CLI11 fmt::fmt)
install(TARGETS strobo_command RUNTIME DESTINATION lib)
