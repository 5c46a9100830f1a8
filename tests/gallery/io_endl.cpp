// Finding: io in write_points
// std::endl makes a system call of every line.
#include <fstream>

#include "common.h"

OWN_FRAME void write_points(std::ofstream& file) {
    file.seekp(0);
    for (int i = 0; i < 1000; i++) file << i << std::endl;
}

int main() {
    std::ofstream file("points");
    hot_spot(0.2);
    while (cpu_now() < 0.9) write_points(file);
}
