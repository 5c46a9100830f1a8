// A library whose work is all in a function that it doesn't export.

#define NO_BURNERS
#include "common.h"

static double hidden_work(double seconds);

double never_called(void) { return 0; }

#undef C_NAME
#define C_NAME static
DEFINE_BURNER(hidden_work)

double transform(double seconds) { return 2 * hidden_work(seconds); }

// Ends in a jump, and so leaves no frame.
double transform_by_jump(double seconds) { return hidden_work(seconds); }
