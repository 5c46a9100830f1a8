pkg_check_modules(elfutils REQUIRED IMPORTED_TARGET libdw libelf)
find_package(ZLIB REQUIRED)

strobo_folder_library(strobo_symbols)
# strobo_format brings zstd.
target_link_libraries(strobo_symbols PUBLIC PkgConfig::elfutils PRIVATE fmt::fmt ZLIB::ZLIB strobo_format)
