#include "offline/pack/share.h"

#include "offline/archive/chunks.h"
#include "offline/read/finish/finish.h"
#include "offline/read/parallel.h"

namespace strobo::pack {

read::Part Share::read(std::span<const std::filesystem::path> files, const std::filesystem::path& binaries,
                       bool progress) {
    std::mutex mutex;
    std::map<uint64_t, SetAside> set_aside;
    const auto stash = [&](std::span<const profile::Thread> threads) {
        SetAside process{.threads = threads.size()};
        archive::ThreadCosts costs;
        for (const profile::Thread& thread : threads) process.costs += costs.emplace_back(thread.costs).size();
        process.piece = costs_.put(archive::compress_costs(costs));
        const std::lock_guard lock(mutex);
        set_aside[process.piece] = process;
        return process.piece;
    };
    read::Part part = read::read_part(files, binaries, {.lines = true, .progress = progress, .addresses = true}, stash);
    origins_ = std::move(part.origins);
    form_groups(part, set_aside);
    return part;
}

/// No group has processes of two files, so the archive is the same however the files are shared out.
void Share::form_groups(const read::Part& part, const std::map<uint64_t, SetAside>& set_aside) {
    std::vector<SetAside> processes;
    for (size_t origin = 0; origin < origins_.size(); ++origin) {
        for (size_t i = 0; i < origins_[origin].processes; ++i)
            processes.emplace_back(set_aside.at(part.images[processes.size()].stashed_as)).origin = origin;
    }
    size_t threads = 0;
    for (size_t next = 0; next < processes.size();) {
        std::vector<size_t> costs_in_file{processes[next].costs};
        for (size_t id = next + 1; id < processes.size() && !part.images[id].is_first_of_file; ++id)
            costs_in_file.push_back(processes[id].costs);
        for (const size_t size : archive::group_processes(costs_in_file)) {
            Group& group = groups_.emplace_back(Group{.first_thread = threads});
            while (group.processes.size() < size) threads += group.processes.emplace_back(processes[next++]).threads;
            if (threads == group.first_thread) groups_.pop_back();
        }
    }
}

void Share::make_chunks(const Orders& orders) {
    const archive::CostChunker chunker(orders.first_nodes_alike, orders.metrics);
    read::parallel_for(groups_.size(), [&](size_t number) {
        Group& group = groups_[number];
        archive::ThreadCosts all;
        for (const SetAside& process : group.processes) {
            for (std::vector<profile::Cost>& costs : archive::decompress_costs(costs_.get(process.piece))) {
                origins_[process.origin].ids.apply(costs);
                orders.ids.apply(costs);
                read::complete(costs, orders.completions.at(group.first_thread + all.size()), {}, orders.metrics);
                all.push_back(std::move(costs));
            }
        }
        group.piece = chunks_.put(chunker.chunks(orders.first_thread + group.first_thread, std::move(all)));
    });
}

void Share::for_each_piece(const std::function<void(const std::string&)>& write) {
    for (const Group& group : groups_) write(chunks_.get(group.piece));
}

FinishedRun::FinishedRun(std::vector<read::Part> shares, const read::RunFiles& files) : first_threads_{0} {
    for (const read::Part& share : shares)
        first_threads_.push_back(first_threads_.back() + share.profile.threads.size());
    read::Part whole = read::join(std::move(shares));
    completions_ = read::finish_all_but_costs(whole, files);
    run_ = whole.profile.run;
    summary_chunk_ = archive::summary_chunk(whole.profile);
    origins_ = std::move(whole.origins);
    common_ = {.first_nodes_alike = profile::first_nodes_alike(whole.profile), .metrics = whole.profile.metrics};
}

Orders FinishedRun::orders_for(size_t share) const {
    Orders orders = common_;
    orders.ids = origins_.at(share).ids;
    orders.first_thread = first_threads_[share];
    orders.completions.assign(completions_.begin() + first_threads_[share],
                              completions_.begin() + first_threads_[share + 1]);
    return orders;
}

}  // namespace strobo::pack
