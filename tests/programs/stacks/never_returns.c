// Computes under a function that has no `ret`, so that only unwind information leads on to main.
#include "common.h"

OWN_FRAME void serve(void) {
    volatile int rounds[50] = {0};
    for (;;) {
        if (++rounds[0] > 5) exit(say_ok());
        hot_spot(0.1);
    }
}

int main(void) {
    void (*volatile server)(void) = serve;
    server();
    return 1;
}
