strobo_folder_library(strobo_msr)
target_link_libraries(strobo_msr PRIVATE fmt::fmt)
