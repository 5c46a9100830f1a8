// Writes numbers into strings, through the same functions as it would into a file. That is no I/O.
#include <sstream>

#include "common.h"

int main() {
    while (cpu_now() < 0.6) {
        std::ostringstream key;
        for (int i = 0; i < 10000; i++) key << i * 0.37;
    }
}
