// strobo-merge: `strobo pack`, with the reading and naming spread over the ranks of an MPI job.

#include <fmt/core.h>
#include <mpi.h>

#include <string_view>

#include "offline/merge/messages.h"
#include "offline/pack/save.h"
#include "offline/table/text.h"

namespace strobo::merge {
namespace {

constexpr int kFailureStatus = 2;
constexpr char kUsage[] = "usage: mpirun -n N strobo-merge DIR -o FILE.strobo";

struct Request {
    std::string directory, output;
};

Request parse(std::span<char*> arguments) {
    Request request;
    for (size_t i = 0; i < arguments.size(); ++i) {
        const std::string_view word = arguments[i];
        if ((word == "-o" || word == "--output") && i + 1 < arguments.size()) {
            request.output = arguments[++i];
        } else if (word.starts_with("--output=")) {
            request.output = word.substr(word.find('=') + 1);
        } else if (request.directory.empty() && !word.starts_with('-')) {
            request.directory = word;
        } else {
            throw std::runtime_error(fmt::format("unexpected '{}'; {}", word, kUsage));
        }
    }
    if (request.directory.empty() || request.output.empty()) throw std::runtime_error(kUsage);
    return request;
}

/// Each rank joins the part of the rank 1, 2, 4... places on, until its own turn to send comes. Parts thus stay in the
/// order of their files, which makes the result that of `strobo pack`.
read::Part reduce(read::Part own, int rank, int ranks) {
    for (int distance = 1; distance < ranks; distance *= 2) {
        if ((rank & distance) != 0) {
            send(std::move(own), rank - distance);
            return {};
        }
        if (rank + distance >= ranks) continue;
        std::vector<read::Part> pair(2);
        pair[0] = std::move(own);
        pair[1] = receive_part(rank + distance);
        own = read::join(std::move(pair));
    }
    return own;
}

void merge(std::span<char*> arguments, int rank, int ranks) {
    // One rank lists the files, which spares the file server, and tells of any mistake once.
    Request request;
    read::RunFiles files;
    if (rank == 0) {
        request = parse(arguments);
        pack::check_destination(request.output);
        files = read::find_run(request.directory);
    }
    broadcast(files);
    const size_t first = files.processes.size() * rank / ranks;
    const size_t end = files.processes.size() * (rank + 1) / ranks;
    const auto share = std::span(files.processes).subspan(first, end - first);
    read::Part whole = reduce(read::read_part(share, files.binaries, {.lines = true, .addresses = true}), rank, ranks);
    if (rank == 0) pack::save(read::finish(std::move(whole), files), request.output);
}

}  // namespace
}  // namespace strobo::merge

int main(int argc, char** argv) {
    using namespace strobo::merge;
    if (argc == 2 && (argv[1] == std::string_view("--help") || argv[1] == std::string_view("-h"))) {
        std::printf("%s\nWrites the archive that 'strobo pack' would, with the reading shared among the ranks.\n",
                    kUsage);
        return 0;
    }
    if (argc == 2 && argv[1] == std::string_view("--version")) {
        std::puts("strobo-merge " STROBO_VERSION);
        return 0;
    }
    int threading = 0;
    int rank = 0;
    int ranks = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    try {
        merge(std::span(argv + 1, argc - 1), rank, ranks);
    } catch (const std::exception& error) {
        std::fprintf(stderr, "strobo-merge: %s\n", strobo::table::printable(error.what()).c_str());
        MPI_Abort(MPI_COMM_WORLD, kFailureStatus);
    }
    MPI_Finalize();
}
