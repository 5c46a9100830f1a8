#include <strobo.h>

int main(void) {
    strobo_region_begin("from C");
    strobo_region_end("from C");
    return strobo_print("-");
}
