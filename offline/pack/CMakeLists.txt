strobo_folder_library(strobo_pack)
target_link_libraries(strobo_pack PUBLIC strobo_read PRIVATE strobo_archive strobo_table fmt::fmt)
