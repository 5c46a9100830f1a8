// Finding: stuck in await_partner
// Launch: sh -c './job; true'
// It waits for a post that never comes, until a time limit ends it.
#include "common.h"

static sem_t never;

OWN_FRAME static void await_partner(void) { CHECK(sem_wait(&never) == 0); }

int main(void) {
    CHECK(sem_init(&never, 0, 0) == 0);
    hot_spot(0.3);
    alarm(1);
    await_partner();
}
