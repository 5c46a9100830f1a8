strobo_test_program(generated_code.c)
