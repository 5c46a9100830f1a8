# CPack reads this once for each kind of package. A .deb names the libraries that it needs, and a tarball holds them.
if(CPACK_GENERATOR STREQUAL "TGZ")
  list(GET CPACK_INSTALL_CMAKE_PROJECTS 0 build_folder)
  list(APPEND CPACK_INSTALL_CMAKE_PROJECTS "${build_folder}" strobo dependencies /)
endif()
