// Finding: unoptimised in diffuse
// Flags: -O0
// Mended flags: -O2
// A debug build, in which most samples are in the accessors of std::vector.
#include <cstdio>
#include <vector>

void diffuse(const std::vector<double>& from, std::vector<double>& to) {
    for (size_t i = 1; i + 1 < from.size(); i++) to[i] = (from[i - 1] + from[i] + from[i + 1]) * 0.33 + 1;
}

int main() {
    std::vector<double> a(2000, 1), b(2000, 1);
    for (int step = 0; step < 20000; step++) diffuse(a, b), diffuse(b, a);
    std::printf("%g\n", a[1000]);
}
