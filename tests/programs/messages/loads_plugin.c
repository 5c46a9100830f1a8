// Has no MPI of its own. It opens each library that is named, locally, and runs its `main`.
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char** argv) {
    for (int i = 1; i < argc; i++) {
        void* plugin = dlopen(argv[i], RTLD_NOW | RTLD_LOCAL);
        if (plugin == NULL) return fputs(dlerror(), stderr), 2;
        const int status = ((int (*)(int, char**))dlsym(plugin, "main"))(1, argv);
        if (status != 0) return status;
    }
    return 0;
}
