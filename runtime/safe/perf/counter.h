#pragma once

#include <cstddef>
#include <optional>
#include <utility>

#include "runtime/safe/perf/encoding.h"
#include "runtime/safe/perf/reading.h"

namespace strobo::perf {

/// An open perf event.
class Counter {
public:
    Counter() = default;
    /// The arguments are those of perf_event_open. Check `error` afterwards.
    explicit Counter(const perf_event_attr& attributes, int pid = 0, int cpu = -1, int group = -1) noexcept
        : descriptor_(open_event(attributes, pid, cpu, group)) {}
    Counter(Counter&& other) noexcept { *this = std::move(other); }
    Counter& operator=(Counter&& other) noexcept {
        std::swap(descriptor_, other.descriptor_);
        std::swap(page_, other.page_);
        std::swap(last_value_, other.last_value_);
        return *this;
    }
    ~Counter();

    /// 0, or the errno of the failed open. See `explain_refusal`.
    [[nodiscard]] int error() const noexcept { return descriptor_ < 0 ? -descriptor_ : 0; }
    [[nodiscard]] int descriptor() const noexcept { return descriptor_; }

    /// Maps the event's page, if locked memory allows. Only the counted thread may call `read` afterwards.
    void allow_user_reads() noexcept;
    /// Call it in a forked child, which has no copy of the page.
    void forget_page() noexcept { page_ = nullptr; }
    /// Whether `read` would need no system call just now.
    [[nodiscard]] bool reads_in_user_space() const noexcept {
        return page_ != nullptr && read_page(*page_, last_value_).state == PageReading::State::live;
    }

    /// From user space if the page allows that at this moment, and otherwise through the kernel.
    [[nodiscard]] std::optional<Reading> read() const noexcept {
        if (page_ != nullptr) {
            const PageReading seen = read_page(*page_, last_value_);
            if (seen.state != PageReading::State::elsewhere) last_value_ = seen.reading.value;
            if (seen.state == PageReading::State::live) return seen.reading;
        }
        return read_descriptor(descriptor_);
    }

private:
    int descriptor_ = -1;
    Page* page_ = nullptr;
    mutable uint64_t last_value_ = 0;  ///< As the page gave it. Only the counted thread touches it.
};

size_t page_size() noexcept;

}  // namespace strobo::perf
