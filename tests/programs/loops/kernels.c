// Each kernel has one innermost loop, on the line marked with its name. There are no headers, so any cross compiler
// can build this.
#define N 512
typedef struct {
    double x, y, z;
} Point;
typedef struct Link {
    struct Link* next;
    double value;
} Link;
double elsewhere(double);

// clang-format off
void axpy(long n, double a, const double* restrict x, double* restrict y) {
    for (long i = 0; i < n; i++)  // axpy
        y[i] += a * x[i];
}
void overlapping(int n, float* a, const float* b, const float* c) {
    for (int i = 0; i < n; i++)  // overlapping
        a[i] = b[i] + 3 * c[i];
}
double dot(long n, const double* x, const double* y) {
    double sum = 0;
    for (long i = 0; i < n; i++)  // dot
        sum += x[i] * y[i];
    return sum;
}
float largest(long n, const float* x) {
    float most = 0;
    for (long i = 0; i < n; i++)  // largest
        most = x[i] > most ? x[i] : most;
    return most;
}
void roots(long n, const double* restrict x, double* restrict y) {
    for (long i = 0; i < n; i++)  // roots
        y[i] = __builtin_sqrt(x[i] + 1);
}
void quotients(long n, const float* restrict x, float* restrict y) {
    for (long i = 0; i < n; i++)  // quotients
        y[i] = y[i] / x[i];
}
void prefix_sums(long n, const double* restrict x, double* restrict y) {
    double sum = 0;
    for (long i = 0; i < n; i++)  // prefix_sums
        y[i] = sum += x[i];
}
double horner(long n, const double* c, double x) {
    double value = 0;
    for (long i = 0; i < n; i++)  // horner
        value = value * x + c[i];
    return value;
}
void indirect(long n, const int* restrict index, const double* restrict x, double* restrict y) {
    for (long i = 0; i < n; i++)  // indirect
        y[i] += 2 * x[index[i]];
}
void histogram(long n, const int* index, const double* weight, double* bins) {
    for (long i = 0; i < n; i++)  // histogram
        bins[index[i]] += weight[i];
}
void clipped(long n, const double* restrict x, double* restrict y) {
    for (long i = 0; i < n; i++)  // clipped
        if (x[i] > 0) y[i] += x[i];
}
long search(long n, const double* x, double limit) {
    long i = 0;
    while (i < n && x[i] * x[i] < limit)  // search
        i++;
    return i;
}
double chase(const Link* link) {
    double sum = 0;
    for (; link; link = link->next)  // chase
        sum += link->value;
    return sum;
}
void calling(long n, double* x) {
    for (long i = 0; i < n; i++)  // calling
        x[i] = 2 + elsewhere(x[i]);
}
void stencil(int n, const double (*restrict a)[N], double (*restrict b)[N]) {
    for (int j = 1; j < n; j++)
        for (int i = 1; i < n; i++)  // stencil
            b[j][i] = 0.25 * (a[j][i - 1] + a[j][i + 1] + a[j - 1][i] + a[j + 1][i]);
}
void lengths(long n, const Point* restrict p, double* restrict y) {
    for (long i = 0; i < n; i++)  // lengths
        y[i] = p[i].x * p[i].x + p[i].y * p[i].y + p[i].z * p[i].z;
}
int integers(long n, const int* x) {
    int sum = 0;
    for (long i = 0; i < n; i++)  // integers
        sum += x[i] >> 2;
    return sum;
}
void widened(long n, const float* restrict x, double* restrict y) {
    for (long i = 0; i < n; i++)  // widened
        y[i] += x[i];
}
void fixed_count(const float* restrict x, float* restrict y) {
    for (int i = 0; i < 8 * N; i++)  // fixed_count
        y[i] = x[i] * x[i] + 1;
}
void backwards(long n, const double* restrict x, double* restrict y) {
    for (long i = n - 1; i >= 0; i--)  // backwards
        y[i] -= x[i];
}
