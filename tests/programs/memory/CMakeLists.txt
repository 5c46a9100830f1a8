# The tests build allocates.f90 and leaks_evenly.c themselves.
foreach(source IN ITEMS known_blocks.c known_mappings.c steady_heap.c grows.c own_malloc.c opens_own_new.c two_holders.c)
  strobo_test_program(${source} -fno-builtin)
endforeach()
strobo_test_plugin(own_new.cpp -fsized-deallocation)
# Its calls are bound before any constructor runs.
strobo_test_program(known_operators.cpp -fsized-deallocation)
target_link_options(program_known_operators PRIVATE LINKER:-z,now)
