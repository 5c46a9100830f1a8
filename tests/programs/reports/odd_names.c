// Gives its thread the name in its argument.
#include <sys/prctl.h>

#include "common.h"

int main(int argc, char** argv) {
    CHECK(argc == 2 && prctl(PR_SET_NAME, argv[1]) == 0);
    hot_spot(0.1);
    return say_ok();
}
