#pragma once
// What differs between the families of MPI libraries, and the library's functions that we call ourselves.

#include <atomic>

#include "collector/messages/call.h"
#include "runtime/safe/amount_hooks/amount_hooks.h"

namespace strobo::messages {

/// Room for the MPI_Status of any family.
struct Status {
    uint64_t words[3];
};

/// What a status says of a receive.
struct Arrival {
    int source, error;
    bool was_cancelled;
    int64_t bytes;

    /// MPI_PROC_NULL is negative, and so is the source in an empty status.
    [[nodiscard]] bool has_come() const noexcept { return source >= 0 && !was_cancelled; }
};

/// None of these is wrapped, except `request_get_status`. A handle that they return needs a zeroed Word.
struct Inquiries {
    int (*initialized)(int* flag);
    int (*finalized)(int* flag);
    int (*query_thread)(int* level);
    int (*type_size)(Word type, int64_t* size);
    int (*comm_rank)(Word communicator, int* rank);
    int (*comm_size)(Word communicator, int* size);
    int (*comm_test_inter)(Word communicator, int* flag);
    int (*comm_remote_size)(Word communicator, int* size);
    int (*comm_group)(Word communicator, Word* group);
    int (*comm_remote_group)(Word communicator, Word* group);
    int (*win_get_group)(Word window, Word* group);
    int (*group_size)(Word group, int* size);
    int (*group_translate_ranks)(Word group, int count, const int* ranks, Word other, int* in_other);
    int (*group_free)(Word* group);
    int (*topo_test)(Word communicator, int* kind);
    int (*cartdim_get)(Word communicator, int* dimensions);
    int (*cart_shift)(Word communicator, int dimension, int step, int* source, int* destination);
    int (*graph_neighbors_count)(Word communicator, int rank, int* count);
    int (*graph_neighbors)(Word communicator, int rank, int count, int* ranks);
    int (*dist_graph_neighbors_count)(Word communicator, int* sources, int* destinations, int* weighted);
    int (*dist_graph_neighbors)(Word communicator, int, int* sources, int* weights, int, int* destinations, int*);
    int (*request_get_status)(Word request, int* flag, Status* status);
};

struct Library {
    enum class Family : uint8_t { open_mpi, mpich };

    Family family;
    Word object;  ///< Where the library begins in memory.
    Word world, no_op, in_place, status_ignore;
    std::array<Word, 3> null_handles;  ///< Open MPI's, for a datatype, a communicator and a window.
    int proc_null, root, error_in_status, cartesian, graph, distributed_graph;
    size_t status_size;
    Inquiries ask;

    std::atomic<int> world_size = 0;  ///< 0 without MPI_Init, as in a program that has only sessions.
    std::atomic<bool> has_threads = true;

    /// Sets those two, once MPI_Init has been called.
    void find_world() noexcept {
        if (world_size.load(std::memory_order_relaxed) == 0) look_for_world();
    }

    /// An int leaves the upper half of its word undefined.
    [[nodiscard]] Word handle(Word word) const noexcept {
        return family == Family::mpich ? static_cast<uint32_t>(word) : word;
    }
    [[nodiscard]] Word handle_at(const void* array, size_t index) const noexcept {
        return family == Family::mpich ? static_cast<const uint32_t*>(array)[index]
                                       : static_cast<const Word*>(array)[index];
    }
    /// Asking about a null handle would be an error of ours, which can end the program.
    [[nodiscard]] bool is_null(Word handle) const noexcept;
    [[nodiscard]] bool has_errors_in_statuses(int result) const noexcept;
    [[nodiscard]] int64_t size_of(Word type) const noexcept;
    [[nodiscard]] Arrival arrival_in(const void* status) const noexcept;

private:
    void look_for_world() noexcept;
};

// MPI_Get_count would need the receive's datatype, which may have been freed. Both families keep a count of bytes.
inline Arrival Library::arrival_in(const void* status) const noexcept {
    const auto field = [&](size_t index) { return static_cast<const int*>(status)[index]; };
    const auto bits = [&](size_t index) { return int64_t{static_cast<uint32_t>(field(index))}; };
    if (family == Family::mpich) return {field(2), field(4), (field(1) & 1) != 0, bits(0) | bits(1) >> 1 << 32};
    return {field(0), field(2), field(3) != 0, bits(4) | bits(5) << 32};
}

/// Null in a process that is not profiled.
const AmountHooks* collector_hooks() noexcept;
/// Adds a note to the profile, unless `has_been_said`.
void note_once(std::atomic<bool>& has_been_said, std::string_view text) noexcept;
/// For when malloc has failed.
void note_lack_of_memory() noexcept;

/// The library that holds this function, or null if it is of no family that we know. Either way, the profile learns
/// which amounts it will get. Only a process's first library can be recognised, since handles are kept by their value.
Library* recognise_library(Word function) noexcept;

}  // namespace strobo::messages
