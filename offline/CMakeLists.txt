find_package(fmt REQUIRED)
if(fmt_VERSION VERSION_GREATER_EQUAL 12)
  # <fmt/core.h> now declares fmt::format only on request.
  target_compile_definitions(strobo_conventions INTERFACE FMT_DEPRECATED_HEAVY_CORE)
endif()
find_package(nlohmann_json REQUIRED)

strobo_add_subfolders()
