find_package(Boost REQUIRED CONFIG)

strobo_folder_library(strobo_scaling)
target_link_libraries(strobo_scaling PUBLIC strobo_diff PRIVATE Boost::headers)
