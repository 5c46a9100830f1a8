# The wrappers of MPI, which `strobo run --messages` loads. intercept.cpp is the place to start reading.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(strobo-messages SHARED ${sources})
target_link_libraries(strobo-messages PRIVATE strobo_string_functions strobo_conventions strobo_libc_only ${CMAKE_DL_LIBS})
target_compile_options(strobo-messages PRIVATE -O2 -ftls-model=initial-exec -fno-stack-clash-protection)
target_link_options(strobo-messages PRIVATE
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map"
  -static-libgcc LINKER:--gc-sections,--as-needed,--no-undefined,-z,now,-z,nodelete)

install(TARGETS strobo-messages LIBRARY DESTINATION lib)
