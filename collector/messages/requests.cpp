#include "collector/messages/requests.h"

#include <algorithm>

#include "collector/messages/handle_map.h"

namespace strobo::messages {
namespace {

/// Only receives and persistent requests have one.
struct Request {
    /// Once a request has completed, another thread can get its handle before we have seen that. This tells them apart.
    uint64_t serial;
    bool is_persistent, receives;
    bool awaits_message;
    std::span<Traffic::Item> at_each_start;
};

using Requests = HandleMap<Request>;
constinit Requests requests;
uint64_t last_serial = 0;  ///< Under the lock of `requests`.

/// An array that is on the stack when it is short.
template <typename Item>
class Scratch {
public:
    explicit Scratch(size_t size) noexcept
        : items_(size <= std::size(few_) ? few_ : static_cast<Item*>(std::malloc(size * sizeof(Item)))) {}
    ~Scratch() {
        if (items_ != few_) std::free(items_);
    }
    Scratch(const Scratch&) = delete;
    Scratch& operator=(const Scratch&) = delete;

    /// Null if there is no memory.
    [[nodiscard]] Item* data() const noexcept { return items_; }

private:
    Item few_[32];
    Item* items_;
};

/// One of a call's requests as it was before the call, which may overwrite the handle.
struct Awaited {
    Word handle;
    uint64_t serial;  ///< 0 unless it awaits a message.
};

void forget_request(const Requests::Locked& map, Word handle) noexcept {
    const Request* request = map.find(handle);
    if (request == nullptr) return;
    std::free(request->at_each_start.data());
    map.erase(handle);
}

std::span<Traffic::Item> copy_of(const Traffic& traffic) noexcept {
    size_t count = 0;
    traffic.for_each([&](const Traffic::Item&) { ++count; });
    auto* items = count > 0 ? static_cast<Traffic::Item*>(std::malloc(count * sizeof(Traffic::Item))) : nullptr;
    if (items == nullptr) {
        if (count > 0) note_lack_of_memory();
        return {};
    }
    traffic.for_each([next = items](const Traffic::Item& item) mutable { *next++ = item; });
    return {items, count};
}

int request_count_of(const Call& call) noexcept {
    if (call[Role::requests] == 0) return 0;
    return call.has(Role::request_count) ? std::max(call.integer(Role::request_count), 0) : 1;
}

/// Returns whether any awaits a message.
bool find_awaited(const Library& mpi, const Call& call, std::span<Awaited> awaited) noexcept {
    const Requests::Locked map(requests);
    bool found = false;
    for (size_t index = 0; index < awaited.size(); ++index) {
        const Word handle = mpi.handle_at(call.pointer<void>(Role::requests), index);
        const Request* request = map.find(handle);
        awaited[index] = {handle, request != nullptr && request->awaits_message ? request->serial : 0};
        found = found || awaited[index].serial != 0;
    }
    return found;
}

/// Calls `visit(index of request, index of status)` for each request that the call may have completed.
template <typename Visit>
void visit_reported(const Call& call, bool has_errors, int count, Visit visit) noexcept {
    const auto value = [&](Role role) { return *call.pointer<int>(role); };
    if (call.has(Role::indexes)) {
        for (int at = 0; at < value(Role::index_count); ++at) visit(call.pointer<int>(Role::indexes)[at], at);
    } else if (call.has(Role::flag) && value(Role::flag) == 0 && !has_errors) {
        return;
    } else if (call.has(Role::index)) {
        if (value(Role::index) >= 0) visit(value(Role::index), 0);
    } else {
        for (int index = 0; index < count; ++index) visit(index, index);
    }
}

void settle(const Awaited& awaited) noexcept {
    const Requests::Locked map(requests);
    Request* request = map.find(awaited.handle);
    if (request == nullptr || request->serial != awaited.serial) return;
    request->awaits_message = false;
    if (!request->is_persistent) map.erase(awaited.handle);
}

}  // namespace

void add_arrival(const Library& mpi, const void* status, Traffic& traffic) noexcept {
    const Arrival arrival = mpi.arrival_in(status);
    if (arrival.has_come()) traffic.add_messages(Direction::in, 1, arrival.bytes);
}

void remember_request(const Library& mpi, const Call& call, bool receives, Traffic& traffic) noexcept {
    const Word handle = mpi.handle_at(call.pointer<void>(Role::requests), 0);
    const bool is_persistent = call.signature.form == Form::persistent;
    std::span<Traffic::Item> at_each_start;
    if (is_persistent) {
        at_each_start = copy_of(traffic);
        traffic.clear();
    }
    {
        const Requests::Locked map(requests);
        // An earlier request with this handle may have ended where we did not see it.
        forget_request(map, handle);
        if (!receives && at_each_start.empty()) return;
        if (Request* request = map.find_or_add(handle)) {
            *request = {++last_serial, is_persistent, receives, receives && !is_persistent, at_each_start};
            return;
        }
    }
    std::free(at_each_start.data());
    note_lack_of_memory();
}

int start_requests(const Library& mpi, const Call& call, Traffic& traffic) {
    const int count = request_count_of(call);
    const Scratch<Word> before(count);
    if (before.data() == nullptr) {
        note_lack_of_memory();
        return call.pass_on();
    }
    const void* handles = call.pointer<void>(Role::requests);
    for (int index = 0; index < count; ++index) before.data()[index] = mpi.handle_at(handles, index);
    const int result = call.pass_on();
    if (result != kSuccess) return result;

    const Requests::Locked map(requests);
    for (int index = 0; index < count; ++index) {
        Request* request = map.find(before.data()[index]);
        if (request == nullptr) continue;
        request->awaits_message = request->receives;
        for (const Traffic::Item& item : request->at_each_start) traffic.add(item);
        // Open MPI replaces a request whose last message is still on its way out of a buffer.
        if (const Word handle = mpi.handle_at(handles, index); handle != before.data()[index]) {
            const Request moved = *request;
            map.erase(before.data()[index]);
            forget_request(map, handle);
            if (Request* place = map.find_or_add(handle)) *place = moved;
        }
    }
    return result;
}

int complete_requests(const Library& mpi, const Call& call, Traffic& traffic) {
    const int count = request_count_of(call);
    const Scratch<Awaited> awaited(count);
    if (awaited.data() != nullptr && !find_awaited(mpi, call, {awaited.data(), awaited.data() + count}))
        return call.pass_on();
    const bool ignores_statuses = call[Role::statuses] == mpi.status_ignore;
    const Scratch<Status> own_statuses(ignores_statuses && !call.has(Role::index) ? count : 1);
    if (awaited.data() == nullptr || own_statuses.data() == nullptr) {
        note_lack_of_memory();
        return call.pass_on();
    }
    if (ignores_statuses) call[Role::statuses] = reinterpret_cast<Word>(own_statuses.data());

    const int result = call.pass_on();
    const bool has_errors = mpi.has_errors_in_statuses(result);
    const auto add_if_awaited = [&](int index, int status_index) {
        const char* status = call.pointer<char>(Role::statuses) + status_index * mpi.status_size;
        // A request that is still pending has an error too.
        if (awaited.data()[index].serial == 0 || (has_errors && mpi.arrival_in(status).error != kSuccess)) return;
        add_arrival(mpi, status, traffic);
        settle(awaited.data()[index]);
    };
    if (result == kSuccess || has_errors) visit_reported(call, has_errors, count, add_if_awaited);
    for (int index = 0; result != kSuccess && index < count; ++index) {
        // The library may have freed a request that failed.
        const Awaited& before = awaited.data()[index];
        if (before.serial != 0 && mpi.handle_at(call.pointer<void>(Role::requests), index) != before.handle)
            settle(before);
    }
    return result;
}

int free_request(const Library& mpi, const Call& call, Traffic& traffic) {
    Awaited awaited{};
    if (request_count_of(call) == 0) return call.pass_on();
    if (find_awaited(mpi, call, {&awaited, 1})) {
        Status status;
        int is_complete = 0;
        if (mpi.ask.request_get_status(awaited.handle, &is_complete, &status) == kSuccess && is_complete != 0) {
            add_arrival(mpi, &status, traffic);
        } else {
            static std::atomic<bool> has_been_said;
            note_once(has_been_said, "an MPI receive was freed before its message came, so its bytes are missing");
        }
    }
    forget_request(Requests::Locked(requests), awaited.handle);
    return call.pass_on();
}

}  // namespace strobo::messages
