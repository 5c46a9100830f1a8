# The archive, hidden inside whatever links it: a shared libzstd in the collector would displace a program's own.
find_library(STROBO_ZSTD_ARCHIVE libzstd.a REQUIRED)
find_path(STROBO_ZSTD_INCLUDE zstd.h REQUIRED)

strobo_folder_library(strobo_format)
target_include_directories(strobo_format SYSTEM PUBLIC "${STROBO_ZSTD_INCLUDE}")
target_link_libraries(strobo_format PUBLIC "${STROBO_ZSTD_ARCHIVE}" Threads::Threads PRIVATE strobo_libc_only)
