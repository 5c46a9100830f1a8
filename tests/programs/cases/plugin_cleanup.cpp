// Plugin in C++ whose thread leaves through pthread_exit, past a destructor.
#include <pthread.h>

struct Cleanup {
    int* done;
    ~Cleanup() { *done = 1; }
};

extern "C" void* leave_past_destructor(void* done) {
    const Cleanup cleanup{static_cast<int*>(done)};
    pthread_exit(nullptr);
}
