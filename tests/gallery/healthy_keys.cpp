// Writes numbers into strings, through the same functions as it would into a file. That is no I/O,
// though the same code also reads some binary data.
#include <fstream>
#include <sstream>

#include "common.h"

int main() {
    static char data[4 << 20];
    std::ifstream("/dev/zero").read(data, sizeof data);
    while (cpu_now() < 0.6) {
        std::ostringstream key;
        for (int i = 0; i < 10000; i++) key << i * 0.37;
    }
}
