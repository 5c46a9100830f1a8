#include "collector/memory/peak.h"

#include <algorithm>
#include <utility>

#include "collector/memory/hooks.h"

namespace strobo::memory {
namespace {

using format::Amount;

/// A site's `peak_seen` while one thread saves its holding.
constexpr int64_t kSaving = INT64_MAX;

/// By the guiding sample. A fork raises both by `lift`, so that the child's first peak is higher than any before.
constinit std::atomic<int64_t> level{0}, peak{0};
int64_t lift;

/// The sites that hold something else than was last recorded for them. A fork starts a new list.
constinit std::atomic<Site*> changed_sites{nullptr};
uint32_t list_number = 1;

constinit std::atomic<bool> is_recording{false};
constinit std::atomic<int64_t> recorded_peak{0};
bool has_recorded_nothing_since_fork;

/// By a Choice's shift. The bits say which may be other than 0.
constinit std::atomic<int64_t> unrecorded_bytes[32]{};
constinit std::atomic<uint32_t> unrecorded_shifts{0};

format::Label label_for(int shift) noexcept {
    return shift != 0 ? format::Label::of(format::LabelKind::sampled, shift) : format::Label{};
}

void list_as_changed(Site& site) noexcept {
    if (site.listed_in == list_number || site.listed_in.exchange(list_number) == list_number) return;
    site.next_changed = changed_sites;
    while (!changed_sites.compare_exchange_weak(site.next_changed, &site)) continue;
}

void raise_peak_to(int64_t bytes) noexcept {
    for (int64_t known = peak; known < bytes && !peak.compare_exchange_weak(known, bytes);) continue;
}

void change_site(Site& site, int64_t bytes) noexcept {
    const int64_t latest = peak;
    int64_t seen = site.peak_seen;
    if (const int64_t before = site.held; seen < latest && site.peak_seen.compare_exchange_strong(seen, kSaving)) {
        site.held_at_peak = before;
        site.peak_seen = latest;
    }
    site.held += bytes;
    list_as_changed(site);
}

/// False if another thread is in the middle of a change, so that this has to be done again.
bool record_site(AmountSink& sink, Site& site, int64_t latest) noexcept {
    site.listed_in = 0;
    const int64_t held = site.held;
    const int64_t seen = site.peak_seen;
    const int64_t at_peak = seen >= latest && seen != kSaving ? site.held_at_peak.load() : held;
    if (at_peak != site.recorded)
        sink.add(site.stack(), Amount::held_bytes, label_for(site.shift), 0, at_peak - site.recorded);
    site.recorded = at_peak;
    if (at_peak != held || seen == kSaving) list_as_changed(site);
    return seen != kSaving;
}

void record_allocations_without_stack(AmountSink& sink) noexcept {
    if (unrecorded_shifts == 0) return;
    for (uint32_t shifts = unrecorded_shifts.exchange(0); shifts != 0; shifts &= shifts - 1) {
        const int shift = std::countr_zero(shifts);
        if (const int64_t bytes = unrecorded_bytes[shift].exchange(0))
            sink.add(site_without_stack(shift)->stack(), Amount::allocated_bytes, label_for(shift), 0, bytes);
    }
}

struct Allocation {
    Choice choice;
    uintptr_t function;
    Holding holding;
};

void count_with_stack(AmountSink& sink, void* argument) noexcept {
    auto& [choice, function, holding] = *static_cast<Allocation*>(argument);
    format::Frame frames[format::Stack::kMaxFrames];
    const format::Stack stack = sink.walk(function, frames);
    sink.add(stack, Amount::allocated_bytes, label_for(choice.shift), 0, choice.reported);
    holding.site = site_of(stack, choice.shift);
    hold(holding);
    pay_for_stack(stack.frames.size());
    // Filling a large block may well be the last that the process does.
    if (choice.shift == 0) record_peak(sink);
}

}  // namespace

void hold(const Holding& holding) noexcept {
    if (holding.site != nullptr) change_site(*holding.site, holding.reported);
    if (holding.guiding != 0) raise_peak_to(level += holding.guiding);
}

void release(const Holding& holding) noexcept {
    // The thread that raised the level may have lost its CPU before it could raise the peak.
    raise_peak_to(level.fetch_sub(holding.guiding));
    if (holding.site != nullptr) change_site(*holding.site, -holding.reported);
}

int64_t bytes_held() noexcept { return std::max<int64_t>(level - lift, 0); }

Holding count_allocation(const Choice& choice, uintptr_t function) noexcept {
    Allocation allocation{choice, function, {nullptr, choice.reported, choice.guiding}};
    if (choice.reported != 0) {
        const AmountHooks* hooks = collector_hooks;
        if (hooks != nullptr && hooks->with_sink(count_with_stack, &allocation)) return allocation.holding;
        allocation.holding.site = site_without_stack(choice.shift);
        unrecorded_bytes[choice.shift] += choice.reported;
        unrecorded_shifts |= 1U << choice.shift;
        pay_for_stack(0);
    }
    hold(allocation.holding);
    return allocation.holding;
}

void record_peak(AmountSink& sink) noexcept {
    record_allocations_without_stack(sink);
    if (peak == recorded_peak || is_recording.exchange(true)) return;
    if (std::exchange(has_recorded_nothing_since_fork, false)) {
        for_each_site([](Site& site) noexcept {
            if (site.recorded != 0) site.recorded = 0;
            // A thread that was saving it did not come along.
            if (site.peak_seen == kSaving) site.peak_seen = 0;
            if (site.held != 0) list_as_changed(site);
        });
    }
    const int64_t latest = peak;
    bool is_complete = true;
    for (Site* site = changed_sites.exchange(nullptr); site != nullptr;)
        is_complete &= record_site(sink, *std::exchange(site, site->next_changed), latest);
    if (is_complete) recorded_peak = latest;
    is_recording = false;
}

void restart_peak_after_fork() noexcept {
    const int64_t raised = std::max<int64_t>(peak, level) + 1;
    lift += raised - level;
    peak = level = raised;
    changed_sites = nullptr;
    ++list_number;
    has_recorded_nothing_since_fork = true;
    is_recording = false;
    for (std::atomic<int64_t>& bytes : unrecorded_bytes) bytes = 0;
}

}  // namespace strobo::memory
