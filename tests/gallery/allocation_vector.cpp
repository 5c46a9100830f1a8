// Finding: allocation in stencil_at
// Each thread makes small vectors in its inner loop.
#include <vector>

#include "common.h"

OWN_FRAME double stencil_at(int cell) {
    std::vector<std::vector<double>> rows(20);
    for (auto& row : rows) row.reserve(200 + cell % 3);
    __asm__ volatile("" : : "r"(rows.data()) : "memory");
    return static_cast<double>(rows.back().capacity());
}

int main() {
#pragma omp parallel
    while (cpu_now() < 0.8) {
        for (int cell = 0; cell < 1000; cell++) stencil_at(cell);
    }
}
