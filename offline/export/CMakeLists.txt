find_package(ZLIB REQUIRED)

strobo_folder_library(strobo_export)
target_link_libraries(strobo_export PUBLIC strobo_analysis PRIVATE strobo_format ZLIB::ZLIB)
add_subdirectory(page)
