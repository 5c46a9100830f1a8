// Loops that look like something that they are not. There are no headers, so any cross compiler can build this.
// clang-format off
static double left[2048], right[2048];
double* arrays[] = {left, right};
static inline void blend(double* to, const double* from, int n) {
    for (int i = 0; i < n; i++) to[i] += 0.3 * from[i];
}
void repeated(int n) {
    for (int round = 0; round < 40; round++) {
        blend(left, right, n);
        __asm__ volatile("" ::: "memory");
    }
    blend(left + 1, left, n);
}
void in_a_row(int n) {
    blend(left, right, n);
    blend(left + 1, left, n);
}
void one_line(int n) {
    for (int i = 0; i < n; i++) left[i] = 3 * right[i]; for (int i = 0; i < n; i++) right[i + 1] = 1 / right[i];
}
void noise(long n, double* x, unsigned long state) {
    for (long i = 0; i < n; i++) x[i] = 1e-9 * (long)((state = 2862933555777941757 * state + 7) >> 33);
}
long compacted(long n, const double* restrict x, double* restrict y) {
    long kept = 0;
    for (long i = 0; i < n; i++) if (x[i] < 2) y[kept++] = 3 * x[i];
    return kept;
}
long place_of_least(long n, const double* x) {
    long place = 0;
    double least = 1e300;
    for (long i = 0; i < n; i++) if (x[i] < least) least = x[i], place = i;
    return place;
}
double series(int n) {
    double sum = 0;
    for (int i = 1; i < n; i++) sum += 1 / (0.5 + i);
    return sum;
}
void rotated(long n, _Complex double* restrict z, const _Complex double* restrict by) {
    for (long i = 0; i < n; i++) z[i] *= by[i];
}
void floors(long n, const double* restrict x, double* restrict y) {
    for (long i = 0; i < n; i++) y[i] = 2 * __builtin_floor(x[i]);
}
