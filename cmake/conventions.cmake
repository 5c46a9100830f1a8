# Compiler settings and the helpers that every folder's CMakeLists.txt uses.
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
# The build tree and an install prefix have one layout, so each part finds the others by a relative path.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)

add_library(strobo_conventions INTERFACE)
target_include_directories(strobo_conventions INTERFACE "${PROJECT_SOURCE_DIR}")
target_compile_definitions(strobo_conventions INTERFACE STROBO_VERSION="${PROJECT_VERSION}")
target_compile_options(strobo_conventions INTERFACE
  $<$<COMPILE_LANGUAGE:C,CXX>:-Wall -Wextra -Wshadow -Wno-missing-field-initializers -ffunction-sections -fdata-sections>
  # GCC 12 warns falsely about ordinary uses of std::string (its bug 105329).
  $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-restrict>
  $<$<AND:$<COMPILE_LANGUAGE:C,CXX>,$<BOOL:${STROBO_WERROR}>>:-Werror>)

# Link this to code that goes into the profiled program, where there is no C++ runtime.
add_library(strobo_libc_only INTERFACE)
target_compile_options(strobo_libc_only INTERFACE
  $<$<COMPILE_LANGUAGE:CXX>:-fno-exceptions -fno-rtti -fno-threadsafe-statics> -fasynchronous-unwind-tables)

# Every folder library, for the command and the tests.
add_library(strobo_all INTERFACE)
target_link_libraries(strobo_all INTERFACE strobo_conventions)

# A static library of the .cpp files in the calling folder.
function(strobo_folder_library name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_library(${name} STATIC ${sources})
  target_link_libraries(${name} PUBLIC strobo_conventions)
  target_link_libraries(strobo_all INTERFACE ${name})
endfunction()

# Adds every subfolder that has a CMakeLists.txt.
macro(strobo_add_subfolders)
  file(GLOB strobo_lists CONFIGURE_DEPENDS */CMakeLists.txt)
  foreach(strobo_list IN LISTS strobo_lists)
    cmake_path(GET strobo_list PARENT_PATH strobo_folder)
    add_subdirectory("${strobo_folder}")
  endforeach()
endmacro()
