#include "offline/merge/messages.h"

#include <mpi.h>

#include <sstream>

#include "offline/archive/transfer.h"

// Every rank runs the same program, so these layouts need no versions.
namespace strobo::records {

template <typename Archive>
void serialize(Archive& stream, Header& x, unsigned) {
    archive::transfer_all(stream, x.host, x.pid, x.rank, x.job_size, x.launcher, x.rank_list, x.command, x.cpu_model,
                          x.start_time, x.rate, x.wall_clock, x.stacks, x.forked, x.source, x.events, x.cpu_at_start,
                          x.cpu_at_launch, x.flush_age, x.loading_cost, x.step, x.notes, x.counts_at_start,
                          x.counts_at_launch);
}

}  // namespace strobo::records

namespace strobo::read {

template <typename Archive>
void serialize(Archive& stream, Image& x, unsigned) {
    archive::transfer_all(stream, x.header, x.cpu_at_end, x.own_cpu, x.own_calibrated_cpu, x.children_cpu,
                          x.next_program, x.counted_seconds, x.counts_at_end);
    for (uint32_t& threads : x.troubled_threads) archive::transfer(stream, threads);
}

}  // namespace strobo::read

namespace strobo::merge {
namespace {

/// Passes the size and then the bytes, in pieces that MPI's counts can hold. `pass` sends or receives one piece.
template <typename Pass>
void pass_bytes(std::string& bytes, Pass pass) {
    constexpr size_t kPiece = size_t{1} << 30;
    uint64_t size = bytes.size();
    pass(&size, static_cast<int>(sizeof size));
    bytes.resize(size);
    for (size_t done = 0; done < size; done += kPiece)
        pass(&bytes[done], static_cast<int>(std::min(kPiece, size - done)));
}

void broadcast_text(std::string& text) {
    pass_bytes(text, [](void* bytes, int size) { MPI_Bcast(bytes, size, MPI_BYTE, 0, MPI_COMM_WORLD); });
}

}  // namespace

void send(read::Part part, int to) {
    std::string message = archive::compress([&](std::streambuf& content) {
        archive::Writer writer(content, archive::kArchiveFlags);
        archive::save_profile(writer, part.profile);
        archive::transfer(writer, part.images);
    });
    pass_bytes(message, [&](void* bytes, int size) { MPI_Send(bytes, size, MPI_BYTE, to, 0, MPI_COMM_WORLD); });
}

read::Part receive_part(int from) {
    std::string message;
    pass_bytes(message, [&](void* bytes, int size) {
        MPI_Recv(bytes, size, MPI_BYTE, from, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    });
    std::istringstream frame(std::move(message));
    read::Part part;
    archive::decompress(frame, [&](std::streambuf& content) {
        archive::Reader reader(content, archive::kArchiveFlags);
        archive::load_profile(reader, part.profile);
        archive::transfer(reader, part.images);
    });
    return part;
}

void broadcast(read::RunFiles& files) {
    std::string binaries = files.binaries;
    std::string processes;
    for (const auto& path : files.processes) processes += path.native() + '\0';
    broadcast_text(binaries);
    broadcast_text(processes);
    files.binaries = binaries;
    files.processes.clear();
    std::istringstream list(std::move(processes));
    for (std::string path; std::getline(list, path, '\0');) files.processes.emplace_back(path);
}

}  // namespace strobo::merge
