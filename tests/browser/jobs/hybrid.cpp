// A job with something for every section of the page: phases, a team, a sleep, a file, messages and memory.
#include <fcntl.h>
#include <mpi.h>
#include <unistd.h>

#include <cmath>
#include <map>
#include <string>
#include <vector>

[[gnu::noinline]] static size_t read_input(std::map<std::string, int>& words) {
    for (int i = 0; i < 250'000; ++i) ++words["a word that needs the heap " + std::to_string(i * 7919 % 100'003)];
    // The allocator's faults get a caller only if a sample meets it too, so some are this function's own.
    static volatile char buffer[16 << 20];
    for (size_t i = 0; i < sizeof buffer; i += 1024) buffer[i] = 1;
    return words.size();
}

template <class Real>
struct Grid {
    std::vector<Real> cells = std::vector<Real>(3'000'000, 1);

    [[gnu::noinline]] void relax() {
#pragma omp parallel for num_threads(2)
        for (size_t i = 0; i < cells.size(); ++i) cells[i] = std::cos(cells[i]) + static_cast<Real>(i % 3);
    }
};

[[gnu::noinline]] static bool save(const std::vector<double>& cells, int rank) {
    const int file = open(("state." + std::to_string(rank)).c_str(), O_WRONLY | O_CREAT, 0600);
    bool is_whole = true;
    for (size_t i = 0; i < 5000; ++i) is_whole &= write(file, &cells[i], sizeof cells[i]) > 0;
    return close(file) == 0 && is_whole;
}

int main(int argc, char** argv) {
    int rank = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    std::map<std::string, int> words;
    if (read_input(words) == 0) return 1;
    Grid<double> grid;
    for (int step = 0; step < 6; ++step) {
        grid.relax();
        MPI_Sendrecv(grid.cells.data(), 1000 * (rank + 1), MPI_DOUBLE, 1 - rank, 0, &grid.cells[5000], 2000, MPI_DOUBLE,
                     1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    usleep(200'000);
    const bool is_saved = save(grid.cells, rank);
    MPI_Finalize();
    return is_saved ? 0 : 1;
}
