#pragma once
// A shorter way than intercept.cpp's for blocking sends and for MPI_Recv. Within a node a message takes about 100 ns,
// and all that we do between a receive and the next send adds to that. So these do their work while a message is on
// its way: after the send, and before the receive.

#include "collector/messages/intercept.h"
#include "collector/messages/open_call.h"
#include "runtime/safe/format/message_labels.h"

namespace strobo::messages {

constexpr size_t kStatusOfReceive = 6;

constexpr bool has_short_way(const Signature& signature) noexcept {
    const bool is_receive = signature.pattern == Pattern::receive &&
                            signature.places[static_cast<size_t>(Role::statuses)] == kStatusOfReceive;
    return signature.form == Form::blocking && (signature.pattern == Pattern::send || is_receive);
}

/// By a hash of the caller's address: the class of the last message that it received.
inline thread_local constinit std::array<uint8_t, 32> last_size_classes{};

[[gnu::always_inline]] inline int receive_and_count(const Route& route, const void* caller, Word a, Word b, Word c,
                                                    Word d, Word e, Word f, Word status) {
    const Library& mpi = *route.library;
    const AmountHooks& hooks = *route.hooks;
    const auto counted = [&](uint32_t size_class) {
        return CountedCall{route.function, format::Label::of(format::LabelKind::message_size, size_class),
                           format::Amount::mpi_calls};
    };
    uint8_t& likely_class = last_size_classes[reinterpret_cast<Word>(caller) * 0x9e3779b97f4a7c15 >> 59];
    // This adds nothing, but finds the row for this stack.
    hooks.count(counted(likely_class), 0, 0, 0);

    Status own_status;
    if (status == mpi.status_ignore) status = reinterpret_cast<Word>(&own_status);
    const int result = reinterpret_cast<int (*)(Word, Word, Word, Word, Word, Word, Word)>(route.untyped_next())(
        a, b, c, d, e, f, status);
    const Arrival arrival = result == kSuccess ? mpi.arrival_in(reinterpret_cast<void*>(status)) : Arrival{-1};
    if (!arrival.has_come()) {
        hooks.count({route.function, {}, format::Amount::mpi_calls}, 1, 0, 0);
        return result;
    }
    likely_class = static_cast<uint8_t>(format::SizeClass::of(arrival.bytes).number);
    if (!hooks.count_again(counted(likely_class), 1, arrival.bytes, 1))
        hooks.count(counted(likely_class), 1, arrival.bytes, 1);
    return result;
}

/// For a call that `has_short_way`.
template <Pattern kPattern>
[[gnu::always_inline]] inline int intercept_shortly(Export& wrapper, const void* caller, Word a, Word b, Word c, Word d,
                                                    Word e, Word f, Word g) {
    const Route* route = wrapper.route_from(caller);
    const char here = 0;
    if (route == nullptr || route->library == nullptr || OpenCall::surrounds(&here) ||
        (kPattern == Pattern::send && route->library->has_threads)) [[unlikely]] {
        Words words{a, b, c, d, e, f, g};
        return intercept(wrapper, caller, words);
    }
    const OpenCall open;
    if (kPattern == Pattern::receive) return receive_and_count(*route, caller, a, b, c, d, e, f, g);
    const int result =
        reinterpret_cast<int (*)(Word, Word, Word, Word, Word, Word)>(route->untyped_next())(a, b, c, d, e, f);
    Words words{a, b, c, d, e, f};
    count_send(*route, {wrapper.signature, route->next, words}, result);
    return result;
}

}  // namespace strobo::messages
