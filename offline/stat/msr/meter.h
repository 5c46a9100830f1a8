#pragma once

#include <chrono>
#include <optional>
#include <vector>

#include "offline/stat/msr/device.h"

namespace strobo::msr {

/// How far a counting register has gone between two readings, provided that it was less than once round.
uint64_t advance(Address address, uint64_t before, uint64_t after);

/// Follows registers that count up, across their wrap-arounds. It only reads.
class Meter {
public:
    /// `poll` must be called this often: an energy register can go round in a few minutes.
    static constexpr std::chrono::seconds kPollPeriod{5};

    /// The device must outlive this object. Takes the first reading, and throws a Refusal if it can't.
    Meter(const Device& device, std::vector<Access> registers);

    void poll();
    /// How far the register has gone up to the last poll. None if it may have gone round unseen.
    [[nodiscard]] std::optional<uint64_t> total(size_t index) const { return totals_.at(index); }
    [[nodiscard]] std::chrono::steady_clock::time_point polled() const { return polled_; }

private:
    const Device& device_;
    std::vector<Access> last_;
    std::chrono::steady_clock::time_point polled_;
    std::vector<std::optional<uint64_t>> totals_;
};

}  // namespace strobo::msr
