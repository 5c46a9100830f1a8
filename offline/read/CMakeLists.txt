strobo_folder_library(strobo_read)
target_link_libraries(strobo_read PUBLIC strobo_call_tree strobo_records PRIVATE strobo_archive strobo_machine_code strobo_settings strobo_table fmt::fmt)

# Each subfolder is a stage of reading, and load.h gives their order.
file(GLOB stages CONFIGURE_DEPENDS */*.cpp)
target_sources(strobo_read PRIVATE ${stages})
