# The tests build the other files here themselves, with MPI's wrappers, sanitizers and other languages' compilers.
strobo_test_program(known_split.c)
strobo_test_program(faults_and_sleeps.c)
strobo_test_program(burn.c)
