// Finding: serial in deposit
// Needs idle CPUs
// Nearly all the work is inside a critical section.
#include "common.h"

DEFINE_BURNER(add_charge)

OWN_FRAME double deposit(void) {
    double used;
#pragma omp critical
    used = add_charge(0.02);
    return used;
}

int main(void) {
#pragma omp parallel
    for (int step = 0; step < 30; step++) {
        deposit();
        other_work(0.002);
    }
}
