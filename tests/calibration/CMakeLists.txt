strobo_test_program(workload.c)
