# strobo::strobo   libstrobo, for C and C++, and with the module that gfortran built
# strobo::fortran  libstrobo with the module built by this project's compiler; defined if Fortran is enabled
#
# With the variable STROBO_DISABLE set, both compile the calls out and link nothing of strobo's.
get_filename_component(_strobo_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
set(_strobo_library "${_strobo_prefix}/lib/libstrobo.so")

if(NOT TARGET strobo::strobo)
  if(STROBO_DISABLE)
    add_library(strobo::strobo INTERFACE IMPORTED)
    set_target_properties(strobo::strobo PROPERTIES INTERFACE_COMPILE_DEFINITIONS STROBO_DISABLE)
  else()
    add_library(strobo::strobo SHARED IMPORTED)
    set_target_properties(strobo::strobo PROPERTIES IMPORTED_LOCATION "${_strobo_library}")
  endif()
  set_target_properties(strobo::strobo PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${_strobo_prefix}/include")
endif()

if(CMAKE_Fortran_COMPILER_LOADED AND NOT TARGET strobo::fortran)
  set(_strobo_modules "${CMAKE_CURRENT_BINARY_DIR}/strobo_fortran")
  # A copy, since compilers look for modules beside the source, where gfortran's lies.
  configure_file("${_strobo_prefix}/include/strobo.F90" "${_strobo_modules}/strobo.F90" COPYONLY)
  add_library(strobo_fortran STATIC EXCLUDE_FROM_ALL "${_strobo_modules}/strobo.F90")
  add_library(strobo::fortran ALIAS strobo_fortran)
  set_target_properties(strobo_fortran PROPERTIES
    Fortran_MODULE_DIRECTORY "${_strobo_modules}" POSITION_INDEPENDENT_CODE ON)
  target_include_directories(strobo_fortran INTERFACE "${_strobo_modules}")
  if(STROBO_DISABLE)
    target_compile_definitions(strobo_fortran PRIVATE STROBO_DISABLE)
  else()
    target_link_libraries(strobo_fortran INTERFACE "${_strobo_library}")
  endif()
endif()

unset(_strobo_library)
unset(_strobo_modules)
unset(_strobo_prefix)
