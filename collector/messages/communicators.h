#pragma once
// What we know of each communicator and window: whom its ranks stand for in MPI_COMM_WORLD. All of it is asked of the
// library at its first use, by calls that involve no other rank.

#include <span>

#include "collector/messages/library.h"
#include "runtime/safe/format/message_labels.h"

namespace strobo::messages {

class Communicator {
public:
    /// Past every group. It stands for a process of another job, such as one that was spawned.
    static constexpr uint8_t kNoGroup = format::PeerGroup::kMostGroups;

    struct Neighbours {
        std::span<int> sources, destinations;
    };

    /// Null for a null handle, or if there is no memory. It stays valid until the program frees the handle.
    static Communicator* of(const Library& mpi, Word handle, bool is_window) noexcept;
    ~Communicator();

    int rank = 0, size = 0;
    /// How many ranks it can send to: those of the other side, if it is an intercommunicator.
    int partners = 0;
    bool is_inter = false;

    [[nodiscard]] bool is_self(int partner) const noexcept { return !is_inter && partner == rank; }
    /// The number of partners without the caller.
    [[nodiscard]] int others() const noexcept { return is_inter ? partners : partners - 1; }
    /// The partner's format::PeerGroup, or kNoGroup.
    uint8_t group_of(int partner) noexcept;

    /// These two are for collective calls, which the program makes one at a time on a communicator.
    /// How many of the `others` each group has.
    std::span<const int> others_by_group() noexcept;
    const Neighbours& neighbours() noexcept;

private:
    Communicator(const Library& mpi, Word handle, bool is_window) noexcept;
    [[nodiscard]] Word group_of_partners() const noexcept;
    [[nodiscard]] int world_rank_of(int partner) const noexcept;
    bool make_room_for_neighbours(int sources, int destinations) noexcept;

    const Library& mpi_;
    Word handle_;
    bool is_window_;
    uint8_t* groups_ = nullptr;  ///< By partner: its group plus one, or 0 until it is needed.
    std::array<int, kNoGroup + 1> others_by_group_{};
    size_t groups_in_use_ = 0;
    bool has_neighbours_ = false;
    Neighbours neighbours_;
};

/// The library gives the handle of a freed communicator or window to the next one.
void forget_communicator(Word handle) noexcept;

}  // namespace strobo::messages
