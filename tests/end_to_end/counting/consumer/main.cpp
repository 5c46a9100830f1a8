#include <strobo.h>

int main() {
    try {
        const strobo::ScopedRegion region("from C++");
        throw region.status();
    } catch (int status) {
        return status != STROBO_OK ? status : strobo_print("-");
    }
}
