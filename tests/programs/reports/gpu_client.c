// Computes for 0.2 s, and then calls WAIT in gpu_runtime.c.

#define NO_BURNERS
#include "common.h"

int WAIT(void);

DEFINE_BURNER(prepare)

OWN_FRAME void await_device(void) { CHECK(WAIT() == 0); }

int main(void) {
    prepare(0.2);
    await_device();
    return 0;
}
