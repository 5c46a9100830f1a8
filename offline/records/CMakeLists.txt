find_package(Boost REQUIRED CONFIG)

strobo_folder_library(strobo_records)
target_link_libraries(strobo_records PUBLIC strobo_format PRIVATE Boost::headers fmt::fmt)
