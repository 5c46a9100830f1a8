file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(strobo_library SHARED ${sources})
set_target_properties(strobo_library PROPERTIES OUTPUT_NAME strobo VERSION ${PROJECT_VERSION} SOVERSION 0)
target_include_directories(strobo_library INTERFACE "${PROJECT_SOURCE_DIR}/runtime/libstrobo/include")
target_link_libraries(strobo_library PRIVATE strobo_exact_counts strobo_settings Threads::Threads)
# The C++ runtime is linked in and hidden: C and Fortran programs need none, and C++ programs keep their own.
# The library stays loaded because threads run its code as they end. Symbols are bound before any region can pay for it.
target_link_options(strobo_library PRIVATE -static-libstdc++ -static-libgcc
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/package/exports.map"
  LINKER:--gc-sections,--as-needed,-z,nodelete,-z,now)

# The build tree gets these too, so that programs can be built against it.
set(include "${PROJECT_BINARY_DIR}/include")
set(lib "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}")
configure_file(include/strobo.h "${include}/strobo.h" COPYONLY)
configure_file(include/strobo.F90 "${include}/strobo.F90" COPYONLY)
configure_file(package/strobo.pc.in "${lib}/pkgconfig/strobo.pc" @ONLY)
configure_file(package/stroboConfig.cmake "${lib}/cmake/strobo/stroboConfig.cmake" COPYONLY)
include(CMakePackageConfigHelpers)
write_basic_package_version_file("${lib}/cmake/strobo/stroboConfigVersion.cmake" COMPATIBILITY SameMajorVersion)

find_program(STROBO_GFORTRAN gfortran)
if(STROBO_GFORTRAN)
  add_custom_command(TARGET strobo_library POST_BUILD
    COMMAND "${STROBO_GFORTRAN}" -std=f2003 -Wall -fsyntax-only -J "${include}" "${include}/strobo.F90" VERBATIM)
  set_property(TARGET strobo_library APPEND PROPERTY LINK_DEPENDS "${include}/strobo.F90")
endif()

install(TARGETS strobo_library LIBRARY DESTINATION lib)
install(DIRECTORY "${include}" DESTINATION .)
install(DIRECTORY "${lib}/cmake" "${lib}/pkgconfig" DESTINATION lib)
