// Spends 0.3 s of CPU time each in std::sort, in two calls of stripped_library.c and in an OpenMP region.

#define NO_BURNERS
#include "common.h"

#include <algorithm>
#include <vector>

extern "C" double transform(double seconds);
extern "C" double transform_by_jump(double seconds);

constexpr double kSeconds = 0.3;

OWN_FRAME unsigned rebin() {
    std::vector<unsigned> bins(20000);
    unsigned state = 1;
    for (const double end = cpu_now() + kSeconds; cpu_now() < end;) {
        for (unsigned& bin : bins) bin = next_random(&state);
        std::sort(bins.begin(), bins.end());  // sorting
    }
    return bins[0];
}

OWN_FRAME double forward() { return transform(kSeconds) + 1; }

OWN_FRAME double backward() { return transform_by_jump(kSeconds) + 1; }

template <class Real>
struct Solver {
    template <int kOrder>
    OWN_FRAME Real relax(Real sum) const {
#pragma omp parallel num_threads(2) reduction(+ : sum)
        for (const double end = cpu_now() + kSeconds / 2; cpu_now() < end;) {
            for (int i = 0; i < 100000; ++i) sum = 1 / (sum + kOrder);  // relaxing
        }
        return sum;
    }
};

int main() { return rebin() + forward() + backward() + Solver<double>().relax<3>(0) > 0 ? 0 : 1; }
