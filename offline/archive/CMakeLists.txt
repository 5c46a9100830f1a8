find_package(Boost CONFIG REQUIRED COMPONENTS serialization)

strobo_folder_library(strobo_archive)
target_link_libraries(strobo_archive PUBLIC strobo_profile strobo_records Boost::serialization PRIVATE strobo_call_tree fmt::fmt)
