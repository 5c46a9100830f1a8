#include "collector/messages/patterns.h"

#include <algorithm>

#include "collector/messages/communicators.h"

namespace strobo::messages {
namespace {

/// The parts of a call's buffer for sending, or of that for receiving: one for each partner.
class Parts {
public:
    Parts(const Library& mpi, const Call& call, Direction direction) noexcept : mpi_(mpi), call_(call) {
        using enum Role;
        if (direction == Direction::in && (call.has(receive_count) || call.has(receive_counts)))
            count_ = receive_count, counts_ = receive_counts, type_ = receive_type, types_ = receive_types;
    }

    [[nodiscard]] bool are_equal() const noexcept { return !call_.has(counts_); }

    int64_t bytes(int part = 0) noexcept {
        const int64_t count = count_of(part);
        if (count <= 0) return 0;
        if (call_.has(types_)) {
            const void* types = call_.pointer<void>(types_);
            return types != nullptr ? count * mpi_.size_of(mpi_.handle_at(types, part)) : 0;
        }
        // The program may have freed a datatype since the last call, and got its handle back for another.
        if (type_size_ < 0) type_size_ = mpi_.size_of(mpi_.handle(call_[type_]));
        return count * type_size_;
    }

private:
    [[nodiscard]] int64_t count_of(int part) const noexcept {
        const bool is_wide = call_.signature.has_wide_counts;
        if (call_.has(counts_)) {
            if (call_[counts_] == 0) return 0;
            return is_wide ? call_.pointer<int64_t>(counts_)[part] : call_.pointer<int>(counts_)[part];
        }
        if (!call_.has(count_)) return 1;
        const int64_t count = is_wide ? static_cast<int64_t>(call_[count_]) : call_.integer(count_);
        return call_.has(Role::partitions) ? count * call_.integer(Role::partitions) : count;
    }

    const Library& mpi_;
    const Call& call_;
    Role count_ = Role::send_count, counts_ = Role::send_counts, type_ = Role::send_type, types_ = Role::send_types;
    int64_t type_size_ = -1;
};

class Description {
public:
    Description(const Library& mpi, const Call& call, Communicator& communicator, Traffic& traffic) noexcept
        : mpi_(mpi), call_(call), communicator_(communicator), traffic_(traffic) {}

    void add_point_to_point() noexcept {
        const Pattern pattern = call_.signature.pattern;
        if (pattern == Pattern::partitioned_receive) {
            // Its size must be the sender's.
            if (call_.integer(Role::source) >= 0) traffic_.add_messages(in, 1, received_.bytes());
            return;
        }
        const int partner = call_.integer(Role::partner);
        if (partner < 0) return;
        const bool only_fetches = call_.has(Role::operation) && mpi_.handle(call_[Role::operation]) == mpi_.no_op;
        // A swap sends the new value and the one to compare with.
        if (pattern != Pattern::get && !only_fetches)
            add_with_pair(out, partner, sent_.bytes() * (pattern == Pattern::compare_and_swap ? 2 : 1));
        if (call_.has(Role::window) && pattern != Pattern::put) add_with_pair(in, partner, received_.bytes());
    }

    void add_rooted(Direction at_root) noexcept {
        const int root = call_.integer(Role::partner);
        if (communicator_.is_inter ? root == mpi_.root : root == communicator_.rank) {
            add_for_others(at_root, at_root == out ? sent_ : received_);
        } else if (root >= 0) {
            at_root == out ? add_part(in, root, received_.bytes()) : add_part(out, root, sent_.bytes());
        }
    }

    void add_among_all() noexcept {
        add_for_others(in, received_);
        if (call_[Role::send_buffer] != mpi_.in_place) {
            add_for_others(out, sent_);
        } else if (call_.signature.pattern == Pattern::all_to_all) {
            add_for_others(out, received_);
        } else if (!communicator_.is_inter) {
            add_same_for_others(out, received_.bytes(communicator_.rank));
        }
    }

    void add_all_reduce() noexcept {
        if (communicator_.others() == 0) return;
        add_part(out, kNobody, sent_.bytes());
        add_part(in, kNobody, sent_.bytes());
    }

    void add_scan() noexcept {
        if (communicator_.rank + 1 < communicator_.size) add_part(out, kNobody, sent_.bytes());
        if (communicator_.rank > 0) add_part(in, kNobody, sent_.bytes());
    }

    void add_reduce_scatter() noexcept {
        add_same_for_others(in, sent_.bytes(communicator_.rank));
        if (!communicator_.is_inter) return add_for_others(out, sent_);
        // Only the other side knows how it shares out what it gets.
        int64_t bytes = 0;
        for (int part = 0; part < communicator_.size; ++part) bytes += sent_.bytes(part);
        if (bytes > 0) traffic_.add_messages(out, communicator_.partners, bytes);
    }

    void add_neighbours() noexcept {
        const auto add_each = [&](Direction direction, std::span<const int> ranks, Parts& parts) {
            for (int part = 0; part < std::ssize(ranks); ++part) {
                if (ranks[part] >= 0) add_part(direction, ranks[part], parts.bytes(part));
            }
        };
        add_each(out, communicator_.neighbours().destinations, sent_);
        add_each(in, communicator_.neighbours().sources, received_);
    }

private:
    using enum Direction;
    static constexpr int kNobody = -1;

    void add_with_pair(Direction direction, int partner, int64_t bytes) noexcept {
        traffic_.add_messages(direction, 1, bytes);
        traffic_.add_pair(direction, communicator_.group_of(partner), bytes);
    }

    /// Of a collective call, where an empty part is no message. The sender alone records the pair.
    void add_part(Direction direction, int partner, int64_t bytes) noexcept {
        if (bytes > 0) add_with_pair(direction, direction == out ? partner : kNobody, bytes);
    }

    void add_for_others(Direction direction, Parts& parts) noexcept {
        if (parts.are_equal()) return add_same_for_others(direction, parts.bytes());
        for (int partner = 0; partner < communicator_.partners; ++partner) {
            if (!communicator_.is_self(partner)) add_part(direction, partner, parts.bytes(partner));
        }
    }

    /// Its time doesn't grow with the number of ranks.
    void add_same_for_others(Direction direction, int64_t bytes) noexcept {
        const int others = communicator_.others();
        if (bytes <= 0 || others <= 0) return;
        traffic_.add_messages(direction, others, others * bytes);
        if (direction == in) return;
        const std::span<const int> members = communicator_.others_by_group();
        for (uint32_t group = 0; group < members.size(); ++group) traffic_.add_pair(out, group, members[group] * bytes);
    }

    const Library& mpi_;
    const Call& call_;
    Communicator& communicator_;
    Traffic& traffic_;
    Parts sent_{mpi_, call_, out}, received_{mpi_, call_, in};
};

}  // namespace

void describe(const Library& mpi, const Call& call, Traffic& traffic) noexcept {
    const bool is_window = call.has(Role::window);
    if (!is_window && !call.has(Role::communicator)) return;
    Communicator* communicator =
        Communicator::of(mpi, mpi.handle(call[is_window ? Role::window : Role::communicator]), is_window);
    if (communicator == nullptr) return;
    Description description(mpi, call, *communicator, traffic);
    switch (call.signature.pattern) {
        case Pattern::from_root:
            return description.add_rooted(Direction::out);
        case Pattern::to_root:
            return description.add_rooted(Direction::in);
        case Pattern::all_gather:
        case Pattern::all_to_all:
            return description.add_among_all();
        case Pattern::all_reduce:
            return description.add_all_reduce();
        case Pattern::scan:
            return description.add_scan();
        case Pattern::reduce_scatter:
            return description.add_reduce_scatter();
        case Pattern::neighbours:
            return description.add_neighbours();
        default:
            return description.add_point_to_point();
    }
}

}  // namespace strobo::messages
