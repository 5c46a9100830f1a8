strobo_folder_library(strobo_run)
target_link_libraries(strobo_run PUBLIC strobo_settings)

# `strobo run` stands before every rank of a job, so the program that users start loads libc alone.
add_executable(strobo_front front/main.cpp)
set_target_properties(strobo_front PROPERTIES OUTPUT_NAME strobo)
target_link_libraries(strobo_front PRIVATE strobo_run)
target_link_options(strobo_front PRIVATE -static-libstdc++ -static-libgcc LINKER:--gc-sections LINKER:--as-needed)
install(TARGETS strobo_front RUNTIME DESTINATION bin)
