// The way of every wrapped call: find the function that it stands for, pass it on, and count what it moved.

#include "collector/messages/intercept.h"

#include "collector/messages/communicators.h"
#include "collector/messages/open_call.h"
#include "collector/messages/patterns.h"
#include "collector/messages/requests.h"

namespace strobo::messages {
namespace {

/// Whether the status of the request that a receive has made can describe a message.
bool will_tell_arrival(const Library& mpi, const Call& call) noexcept {
    if (call.has(Role::source) && call.integer(Role::source) == mpi.proc_null) return false;
    if (call.signature.pattern != Pattern::send_and_receive || mpi.family != Library::Family::mpich) return true;
    // MPICH 4.0 leaves in it what an earlier request had.
    static std::atomic<bool> has_been_said;
    note_once(has_been_said, "MPICH does not tell what MPI_Isendrecv received, so those bytes are missing");
    return false;
}

int transfer(const Library& mpi, const Call& call, Traffic& traffic) {
    const Signature& signature = call.signature;
    const bool receives = signature.pattern == Pattern::receive || signature.pattern == Pattern::send_and_receive;
    const bool receives_now = receives && signature.form == Form::blocking;
    Status own_status;
    if (receives_now && call[Role::statuses] == mpi.status_ignore)
        call[Role::statuses] = reinterpret_cast<Word>(&own_status);

    // Afterwards is better: the message is already on its way, and the library has checked the arguments. But another
    // thread may by then have freed the datatype or the communicator.
    const bool describes_first = mpi.has_threads;
    if (describes_first) describe(mpi, call, traffic);
    const int result = call.pass_on();
    if (result != kSuccess) {
        traffic.clear();
        return result;
    }
    if (!describes_first) describe(mpi, call, traffic);

    if (receives_now) add_arrival(mpi, call.pointer<void>(Role::statuses), traffic);
    if (signature.form != Form::blocking)
        remember_request(mpi, call, receives && will_tell_arrival(mpi, call), traffic);
    return result;
}

int pass_on_and_measure(Library& mpi, const Call& call, Traffic& traffic) {
    mpi.find_world();
    switch (call.signature.pattern) {
        case Pattern::start:
            return start_requests(mpi, call, traffic);
        case Pattern::complete:
            return complete_requests(mpi, call, traffic);
        case Pattern::free_request:
            return free_request(mpi, call, traffic);
        default:
            return transfer(mpi, call, traffic);
    }
}

}  // namespace

int intercept(Export& wrapper, const void* caller, Words& words) {
    // The program has found this name with dlsym, and no library has it. Any number but 0 is an error.
    constexpr int kNoSuchFunction = 16;
    const Route* route = wrapper.route_from(caller);
    if (route == nullptr) return kNoSuchFunction;
    const Call call{wrapper.signature, route->next, words};
    Library* mpi = route->library;
    // This is needed inside other calls too: a callback for an attribute often frees a communicator.
    if (call.signature.pattern == Pattern::free_communicator && mpi != nullptr && words[0] != 0)
        forget_communicator(mpi->handle_at(reinterpret_cast<const void*>(words[0]), 0));
    if (route->hooks == nullptr || OpenCall::surrounds(&words)) return call.pass_on();

    const OpenCall open;
    if (mpi == nullptr) {
        const int result = call.pass_on();
        const auto unknown = format::Label::of(format::LabelKind::message_size, format::SizeClass::kUnknown);
        route->hooks->count({route->function, unknown, format::Amount::mpi_calls}, 1, 0, 0);
        return result;
    }
    Traffic traffic;
    const int result = pass_on_and_measure(*mpi, call, traffic);
    traffic.count(*route->hooks, route->function, mpi->world_size);
    return result;
}

void count_send(const Route& route, const Call& call, int result) noexcept {
    Traffic traffic;
    if (result == kSuccess) describe(*route.library, call, traffic);
    traffic.count(*route.hooks, route.function, route.library->world_size);
}

}  // namespace strobo::messages
