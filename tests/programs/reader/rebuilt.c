// Built with -DNAME=..., so that two builds have different names at one address.
#define NO_BURNERS
#include "common.h"

DEFINE_BURNER(NAME)

int main(void) { return NAME(0.05) < 0; }
