#pragma once
// One hardware event, as Linux 6.12 drives it on x86: the register, the mapped page and the
// overflows. The comments name the kernel's functions whose effect each step has.

#include <linux/perf_event.h>

#include <algorithm>
#include <cstdint>
#include <functional>

namespace strobo::test {

class X86CounterModel {
public:
    static constexpr int kWidth = 48;
    static constexpr int64_t kTick = 4'000'000;

    /// Intel's handler reloads the counter before it fills in the record, which so has the next period and not the
    /// last.
    enum class Vendor : uint8_t { intel, amd };

    /// In frequency mode, or with a frequency of 0 at the period that `set_period` gives.
    X86CounterModel(Vendor vendor, int64_t frequency, uint64_t count = 0)
        : vendor_(vendor), frequency_(frequency), count_(count), count_at_tick_(count) {
        page.cap_user_rdpmc = 1;
        page.index = 1;
        page.pmc_width = kWidth;
        reload();
    }

    /// Lets that much time pass, with the events spread evenly over it.
    void run(int64_t events, int64_t nanoseconds) {
        while (nanoseconds > 0) {
            const int64_t step = std::min(nanoseconds, kTick - now_ % kTick);
            const auto part = static_cast<int64_t>(static_cast<double>(events) / static_cast<double>(nanoseconds) *
                                                   static_cast<double>(step));
            run_within_tick(part, step);
            events -= part;
            nanoseconds -= step;
            if (now_ % kTick == 0) tick();
        }
    }

    // __perf_event_period, which drops what is left of the period under way.
    void set_period(uint64_t period) {
        update();
        period_ = static_cast<int64_t>(period);
        left_ = 0;
        reload();
    }

    [[nodiscard]] uint64_t register_bits() const { return register_; }
    [[nodiscard]] uint64_t true_count() const { return count_ + ((register_ - previous_) & kMask); }

    perf_event_mmap_page page{};
    /// Called at each overflow with the period and the value that its record has.
    std::function<void(uint64_t, uint64_t)> on_overflow = [](uint64_t, uint64_t) {};

private:
    static constexpr uint64_t kMask = (uint64_t{1} << kWidth) - 1;

    void run_within_tick(int64_t events, int64_t nanoseconds) {
        const int64_t start = now_;
        for (int64_t done = 0; done < events;) {
            const int64_t step = std::min(events - done, static_cast<int64_t>(kMask - register_) + 1);
            done += step;
            register_ = (register_ + step) & kMask;
            now_ = start + static_cast<int64_t>(static_cast<double>(nanoseconds) * static_cast<double>(done) /
                                                static_cast<double>(events));
            if (register_ == 0) overflow();
        }
        now_ = start + nanoseconds;
    }

    // x86_perf_event_update, which keeps the register's value without extending its sign.
    void update() {
        const uint64_t events = (register_ - previous_) & kMask;
        previous_ = register_;
        count_ += events;
        left_ -= static_cast<int64_t>(events);
    }

    // perf_event_update_userpage
    void publish() {
        page.lock += 2;
        page.offset = static_cast<int64_t>(count_ - previous_);
    }

    // x86_perf_event_set_period
    void reload() {
        if (left_ <= 0) left_ = loaded_period_ = period_;
        previous_ = static_cast<uint64_t>(-left_);
        register_ = previous_ & kMask;
        publish();
    }

    // perf_adjust_period, which drops what is left of a period that has become far too long.
    void adjust_period(int64_t events, int64_t nanoseconds) {
        const auto ideal =
            static_cast<int64_t>(static_cast<double>(events) * 1e9 / static_cast<double>(nanoseconds * frequency_));
        const int64_t change = ideal - period_;
        period_ = std::max<int64_t>(period_ + (change + (change >= 0 ? 7 : -7)) / 8, 1);
        if (left_ > 8 * period_) left_ = 0;
    }

    // perf_adjust_freq_unthr_events, which restarts a quiet counter without reloading it.
    void tick() {
        if (frequency_ == 0) return;
        update();
        const auto events = static_cast<int64_t>(count_ - count_at_tick_);
        count_at_tick_ = count_;
        if (events == 0) return publish();
        adjust_period(events, kTick);
        reload();
    }

    // The interrupt handlers, and __perf_event_account_interrupt.
    void overflow() {
        update();
        const int64_t finished_period = loaded_period_;
        reload();
        on_overflow(vendor_ == Vendor::intel ? loaded_period_ : finished_period, count_);
        const int64_t gap = now_ - last_overflow_;
        last_overflow_ = now_;
        if (frequency_ != 0 && gap > 0 && gap < 2 * kTick) adjust_period(loaded_period_, gap);
    }

    Vendor vendor_;
    int64_t frequency_;
    uint64_t count_, count_at_tick_;
    uint64_t register_ = 0, previous_ = 0;
    int64_t period_ = 1, loaded_period_ = 1, left_ = 0;
    int64_t now_ = 0, last_overflow_ = 0;
};

}  // namespace strobo::test
