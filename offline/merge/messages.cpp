#include "offline/merge/messages.h"

#include <mpi.h>

#include <sstream>

#include "offline/archive/chunks.h"
#include "offline/archive/transfer.h"

// Every rank runs the same program, so these layouts need no versions.
namespace strobo::records {

template <typename Archive>
void serialize(Archive& stream, Header& x, unsigned) {
    archive::transfer_all(stream, x.host, x.pid, x.rank, x.job_size, x.launcher, x.rank_list, x.command, x.cpu_model,
                          x.start_time, x.rate, x.wall_clock, x.stacks, x.forked, x.source, x.events, x.cpu_at_start,
                          x.cpu_at_launch, x.flush_age, x.loading_cost, x.most_loading, x.step, x.notes,
                          x.counts_at_start, x.counts_at_launch, x.host_facts.online_cpus, x.host_facts.cpuset,
                          x.host_facts.cores, x.host_facts.cpu_quota, x.host_facts.variables, x.host_facts.vector_bits,
                          x.host_facts.memory_bytes, x.host_facts.memory_limit, x.host_facts.memory_cgroup, x.amounts);
}

}  // namespace strobo::records

namespace strobo::read {

template <typename Archive>
void serialize(Archive& stream, Image& x, unsigned) {
    archive::transfer_all(stream, x.header, x.cpu_at_end, x.own_cpu, x.own_calibrated_cpu, x.children_cpu,
                          x.next_program, x.counted_seconds, x.counts_at_end);
    for (uint32_t& threads : x.troubled_threads) archive::transfer(stream, threads);
}

template <typename Archive>
void serialize(Archive& stream, Completion& x, unsigned) {
    archive::transfer_all(stream, x.offset, x.start, x.end, x.cpu_scale, x.unsampled, x.asleep, x.unattributed,
                          x.helper, x.queued, x.sleep_activity, x.queue_activity);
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

template <typename Save>
void send_archived(int to, Save save) {
    send(archive::compress([&](std::streambuf& content) {
             archive::Writer writer(content, archive::kArchiveFlags);
             save(writer);
         }),
         to);
}

template <typename Load>
void receive_archived(int from, Load load) {
    std::istringstream frame(receive_bytes(from));
    archive::decompress(frame, [&](std::streambuf& content) {
        archive::Reader reader(content, archive::kArchiveFlags);
        load(reader);
    });
}

/// The archived classes leave their costs out, so these follow in a message of their own.
template <typename Owner>
void send_costs(std::vector<Owner>& owners, std::vector<profile::Cost> Owner::*member, int to) {
    archive::ThreadCosts costs;
    for (Owner& owner : owners) costs.push_back(std::move(owner.*member));
    send(archive::compress_costs(costs), to);
}

template <typename Owner>
void receive_costs(std::vector<Owner>& owners, std::vector<profile::Cost> Owner::*member, int from) {
    archive::ThreadCosts costs = archive::decompress_costs(receive_bytes(from));
    for (size_t i = 0; i < owners.size(); ++i) owners[i].*member = std::move(costs.at(i));
}

template <typename Archive>
void transfer_orders(Archive& stream, pack::Orders& x) {
    archive::transfer_all(stream, x.ids.nodes, x.ids.metrics, x.ids.activities, x.ids.regions, x.ids.labels,
                          x.first_thread, x.completions, x.first_nodes_alike);
}

}  // namespace

void send(std::string bytes, int to) {
    pass_bytes(bytes, [&](void* piece, int size) { MPI_Send(piece, size, MPI_BYTE, to, 0, MPI_COMM_WORLD); });
}

std::string receive_bytes(int from) {
    std::string bytes;
    pass_bytes(bytes, [&](void* piece, int size) {
        MPI_Recv(piece, size, MPI_BYTE, from, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    });
    return bytes;
}

void send(read::Part part, int to) {
    send_archived(to, [&](archive::Writer& writer) {
        archive::save_profile(writer, part.profile);
        archive::transfer(writer, part.images);
    });
    send_costs(part.profile.threads, &profile::Thread::costs, to);
}

read::Part receive_part(int from) {
    read::Part part;
    receive_archived(from, [&](archive::Reader& reader) {
        archive::load_profile(reader, part.profile);
        archive::transfer(reader, part.images);
    });
    receive_costs(part.profile.threads, &profile::Thread::costs, from);
    return part;
}

void send(pack::Orders orders, int to) {
    send_archived(to, [&](archive::Writer& writer) {
        archive::save_profile(writer, {.metrics = orders.metrics});
        transfer_orders(writer, orders);
    });
    send_costs(orders.completions, &read::Completion::at_start, to);
}

pack::Orders receive_orders(int from) {
    pack::Orders orders;
    receive_archived(from, [&](archive::Reader& reader) {
        profile::Profile with_metrics;
        archive::load_profile(reader, with_metrics);
        orders.metrics = std::move(with_metrics.metrics);
        transfer_orders(reader, orders);
    });
    receive_costs(orders.completions, &read::Completion::at_start, from);
    return orders;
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
