#include "offline/stat/msr/meter.h"

namespace strobo::msr {
namespace {

constexpr unsigned kEnergyWidth = 32;
constexpr unsigned kUsualWidth = 48;
constexpr unsigned kAtomWidth = 40;

bool is_clock(Address address) { return address == kTsc || address == kMperf || address == kAperf; }

/// Longer than this between two readings, as when strobo was stopped, and the register may have gone right round.
std::chrono::seconds longest_gap(Address address) {
    using namespace std::chrono_literals;
    if (is_clock(address)) return 24h * 365;
    return is_energy(address) ? 120s : 1h;
}

}  // namespace

uint64_t advance(Address address, uint64_t before, uint64_t after) {
    if (is_clock(address)) return after - before;
    // A counter that went down from a value this small can't have had 48 bits to go through.
    const bool narrow = after < before && before >> kAtomWidth == 0;
    const unsigned counter_width = narrow ? kAtomWidth : kUsualWidth;
    return (after - before) & ((uint64_t{1} << (is_energy(address) ? kEnergyWidth : counter_width)) - 1);
}

Meter::Meter(const Device& device, std::vector<Access> registers)
    : device_(device), last_(std::move(registers)), totals_(last_.size(), 0) {
    device_.read(last_);
    polled_ = std::chrono::steady_clock::now();
}

void Meter::poll() {
    std::vector<Access> now = last_;
    device_.read(now);
    const auto time = std::chrono::steady_clock::now();
    for (size_t index = 0; index < now.size(); index++) {
        const Address address = now[index].address;
        const uint64_t before = last_[index].value;
        std::optional<uint64_t>& total = totals_[index];
        // A clock that goes back was reset by somebody.
        if (time - polled_ > longest_gap(address) || (is_clock(address) && now[index].value < before)) total.reset();
        if (total) *total += advance(address, before, now[index].value);
    }
    last_ = std::move(now);
    polled_ = time;
}

}  // namespace strobo::msr
