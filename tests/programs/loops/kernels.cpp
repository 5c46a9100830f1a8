// As kernels.c, with the loops in inlined functions, lambdas and range-for statements.
// clang-format off
namespace {

template <class T>
struct Array {
    T* data;
    long size;
    T& operator[](long i) const { return data[i]; }
    T* begin() const { return data; }
    T* end() const { return data + size; }
};

template <class Body>
[[gnu::always_inline]] inline void for_each_index(long n, Body body) {
    for (long i = 0; i < n; i++)  // by_lambda
        body(i);
}

inline float square(float x) { return x * x; }

[[gnu::always_inline]] inline void relax(Array<double> to, Array<double> from) {
    for (long i = 1; i < to.size; i++)  // inlined
        to[i] = 0.5 * (from[i - 1] + from[i + 1]);
}

}  // namespace

extern "C" {

void range_for(double* data, long n) {
    for (double& x : Array<double>{data, n})  // range_for
        x = 2 * x + 1;
}
void by_lambda(float* a, const float* b, long n) {
    for_each_index(n, [=](long i) { a[i] += square(b[i]); });
}
void inlined(double* to, double* from, long n) {
    relax({to, n}, {from, n});
}
float norm(float* data, long n) {
    float sum = 0;
    for (const float x : Array<float>{data, n})  // norm
        sum += square(x);
    return sum;
}
void smoothed(double* data, long n) {
    const Array<double> x{data, n};
    for (long i = 1; i < n; i++)  // smoothed
        x[i] += 0.5 * x[i - 1];
}
void checked(double* data, long n) {
    for (long i = 0; i < n; i++) {  // checked
        if (data[i] < 0) throw i;
        data[i] *= 3;
    }
}
}
