# Needs only libc and allocates nothing, so it is safe anywhere in the profiled program. The collector uses nothing else.
add_subdirectory(safe)
# Needs the C++ runtime, allocates and throws. It runs in strobo's own programs, and in libstrobo.
add_subdirectory(hosted)
# The library that programs link to mark regions. It carries a hidden C++ runtime of its own.
add_subdirectory(libstrobo)
