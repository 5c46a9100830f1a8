# What an installation holds besides the programs and libraries, and the packages that CPack makes of it.
# docs/tasks/install.md describes the result.

add_custom_command(OUTPUT strobo.1
  COMMAND "${CMAKE_COMMAND}" "-DSTROBO=$<TARGET_FILE:strobo_front>" "-DVERSION=${PROJECT_VERSION}"
          -P "${CMAKE_CURRENT_SOURCE_DIR}/write_man_page.cmake"
  DEPENDS strobo_command strobo.1.in write_man_page.cmake VERBATIM)
add_custom_target(strobo_man_page ALL DEPENDS strobo.1)

install(FILES "${CMAKE_CURRENT_BINARY_DIR}/strobo.1" DESTINATION share/man/man1)
install(FILES completion.bash DESTINATION share/bash-completion/completions RENAME strobo)
install(FILES modulefile.tcl DESTINATION share/modulefiles/strobo RENAME ${PROJECT_VERSION})
install(DIRECTORY "${PROJECT_SOURCE_DIR}/docs/" DESTINATION share/doc/strobo)

# Others' libraries are looked for in lib/strobo, and then where the build found them. The old kind of run path also
# covers those libraries' own needs, and comes before whatever a cluster's modules put in LD_LIBRARY_PATH.
foreach(target IN ITEMS strobo_command strobo_resolve strobo_merge strobo_library)
  if(TARGET ${target})
    # In the build tree too, where CMake would pad the path with empty entries, which mean the current directory.
    set_target_properties(${target} PROPERTIES
      INSTALL_RPATH "$ORIGIN/../lib/strobo" INSTALL_RPATH_USE_LINK_PATH ON BUILD_WITH_INSTALL_RPATH ON)
    target_link_options(${target} PRIVATE LINKER:--disable-new-dtags)
  endif()
endforeach()

# Only the tarball, or `cmake --install --component dependencies`, fills lib/strobo. The C library is the host's.
install(CODE [[
  if(POLICY CMP0207)
    cmake_policy(SET CMP0207 NEW)
  endif()
  file(GET_RUNTIME_DEPENDENCIES RESOLVED_DEPENDENCIES_VAR libraries
    EXECUTABLES "$<TARGET_FILE:strobo_command>" "$<TARGET_FILE:strobo_resolve>"
    LIBRARIES "$<TARGET_FILE:strobo_library>"
    PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread|resolv|util)\\.so")
  file(INSTALL ${libraries} DESTINATION "${CMAKE_INSTALL_PREFIX}/lib/strobo" FOLLOW_SYMLINK_CHAIN)
]] COMPONENT dependencies EXCLUDE_FROM_ALL)

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PROJECT_CONFIG_FILE "${CMAKE_CURRENT_SOURCE_DIR}/by_generator.cmake")
set(CPACK_PACKAGE_FILE_NAME "strobo-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR}")
set(CPACK_PACKAGE_CONTACT "The strobo project" CACHE STRING "The maintainer that a .deb names")
set(CPACK_PACKAGE_DESCRIPTION
  "strobo shows where MPI, OpenMP and serial programs spend their time,\nwithout root, a PMU or recompiling.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
include(CPack)
