#pragma once

#include "collector/sampling/sampled_thread.h"

namespace strobo::collector {

/// What stands between a source and the tables. A source gives it a stack and an amount; it borrows a table, keeps the
/// thread's row there, makes the key, and leaves out what comes while sampling is paused.
/// Signal-safe. It lives for one sample or wait, with all signals blocked and the thread's claim held.
class Recorder {
public:
    /// Leaves room for the frames of a parallel region's opener.
    static constexpr size_t kOwnFrames = 256;
    static constexpr Nanoseconds kNotRead = -1;

    /// `now` counts from the process's start, and `cpu` from the thread's. A thread gets a table of its own only once
    /// it `is_busy`: until then it shares the first.
    Recorder(const OwnStack& context, SampledThread& thread, Nanoseconds now, Nanoseconds cpu = kNotRead,
             bool is_busy = false, Patience patience = Patience::none) noexcept;
    ~Recorder();
    Recorder(const Recorder&) = delete;
    Recorder& operator=(const Recorder&) = delete;

    [[nodiscard]] SampledThread& thread() const noexcept { return thread_; }
    [[nodiscard]] Nanoseconds now() const noexcept { return now_; }

    /// As the Unwinder's. With no table to be had, they give `kNoFrame`.
    Walk walk(const Registers& registers, std::span<format::Frame> frames) noexcept;
    format::Frame frame_at(uintptr_t address, bool maybe_unloaded = false) noexcept;
    /// The stack of a call of `function` from `caller`, which is all zero if it is not known. `room` has
    /// `Stack::kMaxFrames`.
    Walk walk_call(uintptr_t function, const Registers& caller, std::span<format::Frame> room) noexcept;

    /// Time gets the thread's label.
    void add(format::Stack stack, format::Measure measure, format::OpenMpState state,
             const format::Cost& cost) noexcept;
    /// Time off the CPU, spread over the slices that it covers.
    void add_off_cpu(format::Stack stack, format::Measure measure, format::OpenMpState state, Nanoseconds from,
                     Nanoseconds to) noexcept;
    /// Even while sampling is paused, since the amount may be from before that.
    void add_amount(format::Stack stack, format::Amount amount, format::Label label, uint16_t region,
                    const format::Cost& cost) noexcept;
    /// Writes the thread's row now. `add` does so only once a slice.
    void describe_thread() noexcept;

    [[nodiscard]] bool has_table() const noexcept { return table_ != nullptr; }
    /// Whether anything went to a new entry, which may have touched a new page.
    [[nodiscard]] bool made_entries() const noexcept { return made_entries_; }

private:
    void add_at(Nanoseconds time, format::Stack stack, format::Measure measure, format::OpenMpState state,
                const format::Cost& cost) noexcept;
    void add_labelled(format::Stack stack, format::Label label, format::EntryKey key,
                      const format::Cost& cost) noexcept;
    void add_entry(format::Stack stack, format::EntryKey key, const format::Cost& cost) noexcept;
    /// Hands the full table to the writer, and borrows another.
    void change_table() noexcept;

    SampledThread& thread_;
    Nanoseconds now_, cpu_;
    uint32_t spread_;
    Patience patience_;
    Table* table_;
    std::optional<uint8_t> row_;
    bool made_entries_ = false;
};

/// The region that the thread's samples belong to: its own, or else that of the thread whose team it works in.
uint16_t region_of(const SampledThread& thread) noexcept;

/// Continues a worker's `walk`, which lies at the start of `frames`, with the stack that opened its parallel region.
format::Stack with_opener(const Team& team, Walk walk, std::span<format::Frame> frames) noexcept;

}  // namespace strobo::collector
