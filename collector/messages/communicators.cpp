#include "collector/messages/communicators.h"

#include <algorithm>
#include <new>
#include <utility>

#include "collector/messages/handle_map.h"

namespace strobo::messages {
namespace {

using Communicators = HandleMap<Communicator*>;
constinit Communicators communicators;
/// It is never freed, so most calls need no lock.
std::atomic<Communicator*> world_communicator;

void destroy(Communicator* communicator) noexcept {
    if (communicator != nullptr) communicator->~Communicator();
    std::free(communicator);
}

}  // namespace

Communicator* Communicator::of(const Library& mpi, Word handle, bool is_window) noexcept {
    if (Communicator* world = world_communicator; world != nullptr && handle == mpi.world) return world;
    if (mpi.is_null(handle)) return nullptr;
    if (const Communicators::Locked map(communicators); Communicator** known = map.find(handle)) return *known;

    void* memory = std::malloc(sizeof(Communicator));
    Communicator* made = memory != nullptr ? new (memory) Communicator(mpi, handle, is_window) : nullptr;
    Communicator* kept = nullptr;
    if (made != nullptr && made->groups_ != nullptr) {
        const Communicators::Locked map(communicators);
        // Another thread may have been quicker.
        if (Communicator** place = map.find_or_add(handle)) kept = *place != nullptr ? * place : * place = made;
    }
    if (kept != made) destroy(made);
    if (kept == nullptr) note_lack_of_memory();
    if (handle == mpi.world) world_communicator = kept;
    return kept;
}

void forget_communicator(Word handle) noexcept {
    Communicator* forgotten = nullptr;
    if (const Communicators::Locked map(communicators); Communicator** known = map.find(handle)) {
        // The library will refuse to free the world.
        if (*known == world_communicator) return;
        forgotten = *known;
        map.erase(handle);
    }
    destroy(forgotten);
}

Communicator::Communicator(const Library& mpi, Word handle, bool is_window) noexcept
    : mpi_(mpi), handle_(handle), is_window_(is_window) {
    if (is_window) {
        Word group = group_of_partners();
        mpi.ask.group_size(group, &size);
        mpi.ask.group_free(&group);
    } else {
        int inter = 0;
        mpi.ask.comm_test_inter(handle, &inter);
        mpi.ask.comm_rank(handle, &rank);
        mpi.ask.comm_size(handle, &size);
        is_inter = inter != 0;
    }
    partners = size;
    if (is_inter) mpi.ask.comm_remote_size(handle, &partners);
    groups_ = static_cast<uint8_t*>(std::calloc(partners + 1, 1));
}

Communicator::~Communicator() {
    std::free(groups_);
    std::free(neighbours_.sources.data());
}

Word Communicator::group_of_partners() const noexcept {
    const Inquiries& ask = mpi_.ask;
    Word group = 0;
    (is_window_ ? ask.win_get_group : is_inter ? ask.comm_remote_group : ask.comm_group)(handle_, &group);
    return group;
}

/// Negative if it has none.
int Communicator::world_rank_of(int partner) const noexcept {
    if (handle_ == mpi_.world) return partner;
    Word group = group_of_partners();
    Word world = 0;
    int in_world = -1;
    mpi_.ask.comm_group(mpi_.world, &world);
    mpi_.ask.group_translate_ranks(group, 1, &partner, world, &in_world);
    mpi_.ask.group_free(&world);
    mpi_.ask.group_free(&group);
    return in_world;
}

// Translating one rank can search the whole world, so it is done only for those that are used.
uint8_t Communicator::group_of(int partner) noexcept {
    const int world_size = mpi_.world_size;
    if (partner < 0 || partner >= partners || world_size == 0) return kNoGroup;
    const std::atomic_ref known(groups_[partner]);
    if (const uint8_t stored = known.load(std::memory_order_relaxed); stored != 0) return stored - 1;
    const int in_world = world_rank_of(partner);
    const uint8_t group = in_world < 0 ? kNoGroup : in_world >> format::PeerGroup::shift_for(world_size);
    known.store(group + 1, std::memory_order_relaxed);
    return group;
}

std::span<const int> Communicator::others_by_group() noexcept {
    if (groups_in_use_ == 0) {
        for (int partner = 0; partner < partners; ++partner) {
            const uint8_t group = group_of(partner);
            if (!is_self(partner)) ++others_by_group_[group];
            groups_in_use_ = std::max<size_t>(groups_in_use_, group + 1);
        }
    }
    return std::span(others_by_group_).first(groups_in_use_);
}

/// One block holds both lists, and after them the weights that the library writes.
bool Communicator::make_room_for_neighbours(int sources, int destinations) noexcept {
    auto* ranks = static_cast<int*>(std::calloc(2 * (size_t{1} + sources + destinations), sizeof(int)));
    if (ranks == nullptr) {
        note_lack_of_memory();
        return false;
    }
    neighbours_ = {{ranks, ranks + sources}, {ranks + sources, ranks + sources + destinations}};
    return true;
}

const Communicator::Neighbours& Communicator::neighbours() noexcept {
    if (std::exchange(has_neighbours_, true)) return neighbours_;
    const Inquiries& ask = mpi_.ask;
    auto& [sources, destinations] = neighbours_;
    int kind = 0;
    int in = 0;
    int out = 0;
    ask.topo_test(handle_, &kind);
    if (kind == mpi_.cartesian) {
        ask.cartdim_get(handle_, &in);
        if (!make_room_for_neighbours(2 * in, 0)) return neighbours_;
        for (size_t at = 0; at < sources.size(); at += 2)
            ask.cart_shift(handle_, static_cast<int>(at / 2), 1, &sources[at], &sources[at + 1]);
        destinations = sources;
    } else if (kind == mpi_.graph) {
        ask.graph_neighbors_count(handle_, rank, &in);
        if (make_room_for_neighbours(in, 0)) ask.graph_neighbors(handle_, rank, in, sources.data());
        destinations = sources;
    } else if (kind == mpi_.distributed_graph) {
        int is_weighted = 0;
        ask.dist_graph_neighbors_count(handle_, &in, &out, &is_weighted);
        if (!make_room_for_neighbours(in, out)) return neighbours_;
        int* weights = destinations.data() + out;
        ask.dist_graph_neighbors(handle_, in, sources.data(), weights, out, destinations.data(), weights + in);
    }
    return neighbours_;
}

}  // namespace strobo::messages
