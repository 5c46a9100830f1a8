// Built with -DNAME=..., so that two builds have different names at one address.
#define NO_BURNERS
#include "common.h"

DEFINE_BURNER(NAME)

// GNU ld's build id covers the sizes of the symbol tables but not their text.
#define TEXT(name) #name
#define TEXT_OF(macro) TEXT(macro)
const char built_as[] = TEXT_OF(NAME);

int main(void) { return NAME(0.05) < 0; }
