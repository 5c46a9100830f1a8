// Functions that end in a jump, and so leave no frame. With -DLIBRARY it is a library for the program.
#define NO_BURNERS
#include "common.h"

double in_library(double seconds);

#ifdef LIBRARY
static double library_leaf(double seconds);
DEFINE_BURNER(library_leaf)
double in_library(double seconds) { return library_leaf(seconds / 2); }
#else
DEFINE_BURNER(leaf)
DEFINE_BURNER(other_leaf)
static double (*volatile pointer)(double) = leaf;

OWN_FRAME double once(double seconds) { return leaf(seconds / 2); }
OWN_FRAME double twice(double seconds) { return once(seconds + 0.01); }
OWN_FRAME double either(double seconds) { return seconds > 1 ? leaf(seconds / 3) : other_leaf(seconds / 2); }
OWN_FRAME double by_pointer(double seconds) { return pointer(seconds / 2); }
OWN_FRAME double never_run(double seconds) { return leaf(seconds / 4); }
OWN_FRAME double not_as_it_looks(double seconds) { return seconds > 1 ? never_run(seconds) : pointer(seconds / 2); }
OWN_FRAME int into_libc(int milliseconds) { return usleep(milliseconds * 1000); }

int main(int argc, char** argv) {
    (void)argv;
    const double seconds = 0.1 * argc;
    CHECK(once(seconds) + twice(seconds) + either(seconds) + by_pointer(seconds) + in_library(seconds) > 0);
    CHECK(not_as_it_looks(seconds) > 0 && into_libc(50) == 0);
}
#endif
