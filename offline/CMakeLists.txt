find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)

strobo_add_subfolders()
