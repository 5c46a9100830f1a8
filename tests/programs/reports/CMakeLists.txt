strobo_test_program(two_phases.c)
strobo_test_program(odd_names.c)
