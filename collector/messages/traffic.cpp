#include "collector/messages/traffic.h"

#include <utility>

namespace strobo::messages {

void Traffic::count(const AmountHooks& hooks, Word function, uint32_t world_size) const noexcept {
    using format::Amount;
    using format::Label;
    using format::LabelKind;
    using format::PeerGroup;
    // The call lies between the amounts of the two directions, so that the first count of either can include it.
    static_assert(bit_of(Amount::sends) << 2 == bit_of(Amount::mpi_calls) &&
                  bit_of(Amount::mpi_calls) << 2 == bit_of(Amount::receives));
    int64_t calls = 1;
    for_each([&](const Item& item) {
        const Label size = Label::of(LabelKind::message_size, item.slot % kClasses);
        if (item.slot < kClasses) {
            hooks.count({function, size, Amount::sends}, item.messages, item.bytes, std::exchange(calls, 0));
        } else if (item.slot < kFirstPair) {
            hooks.count({function, size, Amount::mpi_calls}, std::exchange(calls, 0), item.bytes, item.messages);
        } else {
            const uint32_t pair = item.slot - kFirstPair;
            const PeerGroup peer{pair % kGroups, PeerGroup::shift_for(world_size), pair >= kGroups};
            hooks.count({world_size <= PeerGroup::kMostRanksWithStacks ? function : 0,
                         Label::of(LabelKind::peer, peer.number()), Amount::pair_bytes},
                        item.bytes, 0, 0);
        }
    });
    if (calls != 0) hooks.count({function, {}, Amount::mpi_calls}, calls, 0, 0);
}

}  // namespace strobo::messages
