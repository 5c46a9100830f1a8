#include "collector/messages/library.h"

#include <dlfcn.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <new>

#include "collector/messages/loaded_objects.h"

namespace strobo::messages {
namespace {

using format::Amount;

std::atomic<Library*> recognised_library;

bool find_inquiries(const LoadedObject& object, Inquiries& ask) noexcept {
    const auto find = [&]<typename Function>(Function& function, const char* name) {
        function = reinterpret_cast<Function>(find_in_scope_of(object, name));
        return function != nullptr;
    };
    return find(ask.initialized, "PMPI_Initialized") && find(ask.finalized, "PMPI_Finalized") &&
           find(ask.query_thread, "PMPI_Query_thread") &&
           (find(ask.type_size, "PMPI_Type_size_x") || find(ask.type_size, "PMPI_Type_size_c")) &&
           find(ask.comm_rank, "PMPI_Comm_rank") && find(ask.comm_size, "PMPI_Comm_size") &&
           find(ask.comm_test_inter, "PMPI_Comm_test_inter") && find(ask.comm_remote_size, "PMPI_Comm_remote_size") &&
           find(ask.comm_group, "PMPI_Comm_group") && find(ask.comm_remote_group, "PMPI_Comm_remote_group") &&
           find(ask.win_get_group, "PMPI_Win_get_group") && find(ask.group_size, "PMPI_Group_size") &&
           find(ask.group_translate_ranks, "PMPI_Group_translate_ranks") && find(ask.group_free, "PMPI_Group_free") &&
           find(ask.topo_test, "PMPI_Topo_test") && find(ask.cartdim_get, "PMPI_Cartdim_get") &&
           find(ask.cart_shift, "PMPI_Cart_shift") && find(ask.graph_neighbors_count, "PMPI_Graph_neighbors_count") &&
           find(ask.graph_neighbors, "PMPI_Graph_neighbors") &&
           find(ask.dist_graph_neighbors_count, "PMPI_Dist_graph_neighbors_count") &&
           find(ask.dist_graph_neighbors, "PMPI_Dist_graph_neighbors") &&
           find(ask.request_get_status, "PMPI_Request_get_status");
}

/// Its handles are the addresses of its objects. An executable can hold a copy of one, which then is the real one.
Library* make_open_mpi(void* memory, const LoadedObject& object) noexcept {
    const auto handle = [&](const char* name) {
        void* global = dlsym(RTLD_DEFAULT, name);
        return reinterpret_cast<Word>(global != nullptr ? global : find_in_scope_of(object, name));
    };
    return new (memory) Library{
        .family = Library::Family::open_mpi,
        .object = object.begin,
        .world = handle("ompi_mpi_comm_world"),
        .no_op = handle("ompi_mpi_op_no_op"),
        .in_place = 1,
        .status_ignore = 0,
        .null_handles = {handle("ompi_mpi_datatype_null"), handle("ompi_mpi_comm_null"), handle("ompi_mpi_win_null")},
        .proc_null = -2,
        .root = -4,
        .error_in_status = 18,
        .cartesian = 1,
        .graph = 2,
        .distributed_graph = 3,
        .status_size = 24,
    };
}

/// These are fixed by the ABI that MPICH shares with Intel's, Cray's and MVAPICH's libraries.
Library* make_mpich(void* memory, const LoadedObject& object) noexcept {
    return new (memory) Library{
        .family = Library::Family::mpich,
        .object = object.begin,
        .world = 0x44000000,
        .no_op = 0x5800000e,
        .in_place = UINTPTR_MAX,
        .status_ignore = 1,
        .proc_null = -1,
        .root = -3,
        .error_in_status = 17,
        .cartesian = 2,
        .graph = 1,
        .distributed_graph = 3,
        .status_size = 20,
    };
}

/// The version string can't tell the family: a layer that translates handles passes on that of the library below it.
Library* make_library(const LoadedObject& object) noexcept {
    const auto defines = [&](const char* name) {
        return object.holds(reinterpret_cast<Word>(find_in_scope_of(object, name)));
    };
    // Both families also build their code with the handles of MPI 5's standard ABI.
    if (std::strstr(object.path, "/libmpi_abi") != nullptr) return nullptr;
    const auto make = defines("ompi_mpi_comm_world") ? make_open_mpi : defines("MPIR_Dup_fn") ? make_mpich : nullptr;
    Inquiries ask{};
    void* memory = make != nullptr && find_inquiries(object, ask) ? std::malloc(sizeof(Library)) : nullptr;
    if (memory == nullptr) return nullptr;
    Library* library = make(memory, object);
    library->ask = ask;
    return library;
}

}  // namespace

bool Library::is_null(Word handle) const noexcept {
    // The two highest bits of an MPICH handle say where its object is stored.
    return family == Family::mpich ? handle >> 30 == 0 : handle == 0 || std::ranges::count(null_handles, handle) > 0;
}

bool Library::has_errors_in_statuses(int result) const noexcept {
    constexpr int kMpichClassBits = 0x7f;
    return (family == Family::mpich ? result & kMpichClassBits : result) == error_in_status;
}

int64_t Library::size_of(Word type) const noexcept {
    int64_t size = 0;
    if (!is_null(type)) ask.type_size(type, &size);
    return size;
}

void Library::look_for_world() noexcept {
    constexpr int kThreadMultiple = 3;
    int has_begun = 0;
    int has_ended = 0;
    ask.initialized(&has_begun);
    ask.finalized(&has_ended);
    if (has_begun == 0 || has_ended != 0) return;
    int level = kThreadMultiple;
    int size = 0;
    ask.query_thread(&level);
    ask.comm_size(world, &size);
    has_threads = level == kThreadMultiple;
    world_size = size;
    collector_hooks()->declare(bit_of(Amount::pair_bytes));
}

const AmountHooks* collector_hooks() noexcept {
    const auto get = reinterpret_cast<decltype(&strobo_amount_hooks_v1)>(dlsym(RTLD_DEFAULT, "strobo_amount_hooks_v1"));
    return get != nullptr ? get() : nullptr;
}

void note_once(std::atomic<bool>& has_been_said, std::string_view text) noexcept {
    if (!has_been_said.exchange(true)) collector_hooks()->add_note(text);
}

void note_lack_of_memory() noexcept {
    static std::atomic<bool> has_been_said;
    note_once(has_been_said, "memory ran out, so the bytes of some MPI messages are missing");
}

Library* recognise_library(Word function) noexcept {
    const std::optional<LoadedObject> object = loaded_object_at(function);
    Library* known = recognised_library;
    if (Library* made = known == nullptr && object ? make_library(*object) : nullptr) {
        collector_hooks()->declare(bit_of(Amount::mpi_calls) | bit_of(Amount::sends) | bit_of(Amount::sent_bytes) |
                                   bit_of(Amount::receives) | bit_of(Amount::received_bytes));
        if (recognised_library.compare_exchange_strong(known, made)) return made;
        std::free(made);
    }
    if (known != nullptr && object && known->object == object->begin) return known;

    static std::atomic<bool> has_been_said;
    if (!has_been_said) collector_hooks()->declare(bit_of(Amount::mpi_calls));
    note_once(has_been_said,
              "an MPI library was not recognised as Open MPI or MPICH, so its calls are counted without their bytes");
    return nullptr;
}

}  // namespace strobo::messages
