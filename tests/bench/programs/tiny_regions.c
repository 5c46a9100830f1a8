// Opens 500,000 parallel regions of under a microsecond each, on two threads.
double values[2000];

int main(void) {
    for (int region = 0; region < 500000; region++) {
#pragma omp parallel for num_threads(2)
        for (int i = 0; i < 2000; i++) values[i] = values[i] * 0.5 + 1;
    }
}
