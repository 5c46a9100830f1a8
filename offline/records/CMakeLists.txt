find_path(STROBO_PROTOZERO_INCLUDE protozero/pbf_message.hpp REQUIRED)

strobo_folder_library(strobo_records)
target_include_directories(strobo_records SYSTEM PRIVATE "${STROBO_PROTOZERO_INCLUDE}")
target_link_libraries(strobo_records PUBLIC strobo_format PRIVATE fmt::fmt)
