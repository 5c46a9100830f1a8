// The way of every wrapped call: find the function that it stands for, pass it on, and count what it moved.

#include "collector/messages/intercept.h"

#include "collector/messages/communicators.h"
#include "collector/messages/patterns.h"
#include "collector/messages/requests.h"

namespace strobo::messages {
namespace {

/// Marks a thread as being inside a wrapped call. Only the outermost is counted: the others are the same call on its
/// way through a tool, or the library's own work.
class OpenCall {
public:
    OpenCall() noexcept { open_mark = &mark_; }
    ~OpenCall() { open_mark = nullptr; }
    OpenCall(const OpenCall&) = delete;
    OpenCall& operator=(const OpenCall&) = delete;

    /// An error handler can throw or jump out of a call. Its mark is then not above us on the stack, or overwritten.
    static bool surrounds(const void* local) noexcept {
        constexpr Word kDeepestLibrary = 1 << 20;
        const Word distance = reinterpret_cast<Word>(open_mark) - reinterpret_cast<Word>(local);
        return open_mark != nullptr && distance < kDeepestLibrary && *open_mark == kMark;
    }

private:
    static constexpr Word kMark = 0x6e69'2049'504d'2e2e;
    static inline thread_local const volatile Word* open_mark = nullptr;
    volatile Word mark_ = kMark;
};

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
    if (signature.form != Form::blocking) {
        const bool has_source = !call.has(Role::source) || call.integer(Role::source) != mpi.proc_null;
        remember_request(mpi, call, receives && has_source, traffic);
    }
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
    Traffic traffic;
    const int result = mpi != nullptr ? pass_on_and_measure(*mpi, call, traffic) : call.pass_on();
    traffic.count(*route->hooks, route->function, mpi != nullptr ? mpi->world_size.load() : 0);
    return result;
}

}  // namespace strobo::messages
