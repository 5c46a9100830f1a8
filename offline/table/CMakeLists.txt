strobo_folder_library(strobo_table)
target_link_libraries(strobo_table PUBLIC fmt::fmt nlohmann_json::nlohmann_json)
