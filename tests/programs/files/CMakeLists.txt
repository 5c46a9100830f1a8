# The tests build the other files here themselves, with the compilers of Fortran, HDF5 and MPI.
strobo_test_program(descriptor_io.c -D_FORTIFY_SOURCE=2)
strobo_test_program(stream_io.c -fno-builtin)
strobo_test_program(libc_calls.c -fno-builtin)
strobo_test_program(cxx_streams.cpp)
strobo_test_plugin(own_stdio.c -fno-builtin)
