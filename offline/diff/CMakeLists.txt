find_package(Boost REQUIRED CONFIG)

strobo_folder_library(strobo_diff)
target_link_libraries(strobo_diff PUBLIC strobo_views PRIVATE Boost::headers)
