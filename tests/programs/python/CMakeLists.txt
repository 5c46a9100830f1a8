strobo_test_program(embeds.c -fno-optimize-sibling-calls)
strobo_test_plugin(kernel_maker.c)
