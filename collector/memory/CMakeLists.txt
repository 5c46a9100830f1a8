# libstrobo-memory.so, which `strobo run --memory` preloads. docs/tasks/memory.md says how it works.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(strobo-memory SHARED ${sources})
target_link_libraries(strobo-memory PRIVATE strobo_string_functions strobo_conventions strobo_libc_only ${CMAKE_DL_LIBS})
# Wrappers pass calls on as tail calls, whatever the build type. Any other model of thread-local storage can call malloc.
target_compile_options(strobo-memory PRIVATE -O2 -ftls-model=initial-exec -U_FORTIFY_SOURCE -fvisibility-inlines-hidden
  # A wrapper that lies in two cache lines costs a loop of small allocations measurably more.
  -falign-functions=64)
target_link_options(strobo-memory PRIVATE
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map"
  -static-libgcc LINKER:--exclude-libs=ALL,--gc-sections,--as-needed,--no-undefined,-z,now,-z,nodelete
  # own_exports.cpp counts the symbols by the older hash table, and changes them in pages that hold no code.
  LINKER:--hash-style=both,-z,separate-code)

install(TARGETS strobo-memory LIBRARY DESTINATION lib)
