// Prints the counts of regions whose instructions are known.
#include <strobo.h>

#include "spin.h"

int main(void) {
    for (int call = 0; call < 1000; call++) {
        strobo_region_begin("empty");
        strobo_region_end("empty");
        strobo_region_begin("short");
        SPIN(1000);
        strobo_region_end("short");
        strobo_region_begin("outer");
        strobo_region_begin("inner");
        strobo_region_end("inner");
        strobo_region_end("outer");
    }
    for (int call = 0; call < 10; call++) {
        strobo_region_begin("long");
        SPIN(10000000);
        strobo_region_end("long");
    }
    strobo_set_format(STROBO_FORMAT_JSON);
    return strobo_print("-");
}
