// Lambdas and local classes, to which GCC gives no mangled names in its debug information.

static volatile double value = 1;

template <typename Body>
[[gnu::always_inline]] static inline void repeat(Body body) {
    for (int i = 0; i < 15'000'000; ++i) body(i);
}

struct Fluid {
    static void run();
};
struct Solid {
    static void run();
};

void Fluid::run() {
    struct Kernel {
        void operator()(int i) const { value = 1 + 1 / (value + i); }
    };
    repeat(Kernel());
}

void Solid::run() {
    struct Kernel {
        void operator()(int i) const { value = 2 + 1 / (value + i); }
    };
    repeat(Kernel());
}

int main() {
    repeat([](int i) { value = 3 + 1 / (value + i); });
    repeat([](int i) { value = 4 + 1 / (value + i); });
    const auto both_ways = [](int i) { value = 5 + 1 / (value + i); };
    repeat(both_ways);
    const volatile auto copy = &decltype(both_ways)::operator();
    for (int i = 0; i < 15'000'000; ++i) (both_ways.*copy)(i);
    Fluid::run();
    Solid::run();
}
