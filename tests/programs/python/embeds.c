// Loads the Python library that its first argument names, late and locally, and runs the script that the second names.
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char** argv) {
    void* library = argc > 2 ? dlopen(argv[1], RTLD_NOW | RTLD_LOCAL) : NULL;
    if (library == NULL) return 2;
    int (*run)(int, char**) = (int (*)(int, char**))dlsym(library, "Py_BytesMain");
    return run(argc - 1, argv + 1);
}
