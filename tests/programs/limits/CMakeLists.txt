foreach(source IN ITEMS confines_itself.c gives_up_access.c ends_twice.c hands_over.c
    longest_stall.c many_plugins.c reuses_addresses.c stampede.c toggles_mask.c)
  strobo_test_program(${source})
endforeach()
# To walk code without unwind information, the collector maps more memory.
strobo_test_program(fills_limit.c -g0 -fno-asynchronous-unwind-tables -fno-unwind-tables)
target_link_libraries(program_confines_itself PRIVATE seccomp)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  strobo_test_program(old_versions.c)
endif()

pkg_check_modules(FUSE REQUIRED IMPORTED_TARGET fuse3)
strobo_test_program(slow_mount.c)
target_link_libraries(program_slow_mount PRIVATE PkgConfig::FUSE)

strobo_test_plugin(sleeping_mpi.c)
set_target_properties(program_sleeping_mpi PROPERTIES OUTPUT_NAME libmpi_abi_stand_in)
strobo_test_program(receives_in_thread.c)
target_link_libraries(program_receives_in_thread PRIVATE program_sleeping_mpi)
