// strobo-merge: `strobo pack`, with the work and the memory spread over the ranks of an MPI job.

#include <fmt/core.h>
#include <mpi.h>

#include <fstream>
#include <string_view>

#include "offline/archive/chunks.h"
#include "offline/merge/messages.h"
#include "offline/pack/save.h"
#include "offline/stored_report/stored_report.h"
#include "offline/table/text.h"

namespace strobo::merge {
namespace {

constexpr int kFailureStatus = 2;
constexpr char kUsage[] = "usage: mpirun -n N strobo-merge DIR -o FILE.strobo";
constexpr char kAppends[] = "appends", kSends[] = "sends";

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

/// Ranks append in turn, and each closes the file before the next opens it. That is safe on NFS too, where writes
/// from several hosts at once are not. A rank is told the file's path and its size so far.
void append_in_turn(pack::Share& share) {
    const std::string path = receive_bytes(0);
    const std::string size = receive_bytes(0);
    std::error_code absent;
    // Opening it first makes NFS fetch the size anew.
    const bool sees_file = !path.empty() && std::fstream(path).is_open() &&
                           std::to_string(std::filesystem::file_size(path, absent)) == size;
    send(std::string(sees_file ? kAppends : kSends), 0);
    if (sees_file) {
        pack::Output output(path, pack::Output::Start::at_end);
        share.for_each_piece([&](const std::string& chunks) { output.write(chunks); });
        output.close();
    } else {
        share.for_each_piece([](const std::string& chunks) { send(chunks, 0); });
    }
    send(std::string(), 0);
}

/// Rank 0 writes for any rank that doesn't see the file, as when that is a pipe, or on a disk of rank 0's own.
void write_archive(const std::string& path, const pack::FinishedRun& finished, pack::Share& share, int ranks) {
    std::optional<pack::Output> output(std::in_place, path, pack::Output::Start::afresh);
    output->write(archive::archive_header() + finished.summary_chunk());
    share.for_each_piece([&](const std::string& chunks) { output->write(chunks); });
    std::error_code absent;
    const bool is_file = path != "-" && std::filesystem::is_regular_file(path, absent);
    for (int rank = 1; rank < ranks; ++rank) {
        if (is_file) output->close();
        send(is_file ? std::filesystem::canonical(path).string() : "", rank);
        send(is_file ? std::to_string(std::filesystem::file_size(path)) : "", rank);
        const bool appends = receive_bytes(rank) == kAppends;
        if (appends) receive_bytes(rank);
        if (is_file) output.emplace(path, pack::Output::Start::at_end);
        for (std::string chunks; !appends && !(chunks = receive_bytes(rank)).empty();) output->write(chunks);
    }
    output->write(finished.summary_chunk());
    output->close();
}

/// Rank 0 returns the archive's path.
std::optional<std::string> merge(std::span<char*> arguments, int rank, int ranks) {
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
    pack::Share share;
    read::Part own = share.read(std::span(files.processes).subspan(first, end - first), files.binaries, false);
    if (rank != 0) {
        send(std::move(own), 0);
        share.make_chunks(receive_orders(0));
        append_in_turn(share);
        return std::nullopt;
    }
    std::vector<read::Part> parts;
    parts.push_back(std::move(own));
    for (int other = 1; other < ranks; ++other) parts.push_back(receive_part(other));
    const pack::FinishedRun finished(std::move(parts), files);
    for (int other = 1; other < ranks; ++other) send(finished.orders_for(other), other);
    share.make_chunks(finished.orders_for(0));
    write_archive(request.output, finished, share, ranks);
    pack::tell_warnings(finished.run());
    return request.output;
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
        // By then the memory of the merging is free again.
        if (const auto path = merge(std::span(argv + 1, argc - 1), rank, ranks)) strobo::stored_report::add_to(*path);
    } catch (const std::exception& error) {
        std::fprintf(stderr, "strobo-merge: %s\n", strobo::table::printable(error.what()).c_str());
        MPI_Abort(MPI_COMM_WORLD, kFailureStatus);
    }
    MPI_Finalize();
}
