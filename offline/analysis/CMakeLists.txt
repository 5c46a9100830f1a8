find_package(Boost REQUIRED CONFIG)

strobo_folder_library(strobo_analysis)
target_link_libraries(strobo_analysis PUBLIC strobo_table PRIVATE strobo_machine_code strobo_settings Boost::headers)
