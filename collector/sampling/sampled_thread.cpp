#include "collector/sampling/sampled_thread.h"

#include "collector/system/log.h"
#include "collector/system/this_process.h"

namespace strobo::collector {
namespace {

using format::Measure;
using format::OpenMpState;

}  // namespace

bool handle_sample_signal(const siginfo_t& info, const ucontext_t& context) noexcept {
    if (!is_from_sample_clock(info)) return false;
    // A signal that is passed over loses no time: the next one's weight covers it.
    if (SampledThread* thread = this_thread; thread != nullptr && thread->claim.try_take()) {
        run_on(own_stack, [&] { thread->take_sample(info, context); });
        thread->claim.release();
    }
    return true;
}

void SampledThread::begin(const ThreadOrigin& origin) noexcept {
    tid_ = origin.tid;
    serial_ = origin.serial;
    started_ = this_process.age();
    cpu_at_start_ = origin.cpu_clock;
    overhead_ = last_deep_walk_ = 0;
    unloads_seen_ = unload_count;
    std::fill_n(sampled_totals_, event_names().size(), 0);
    program_region = 0;
    team.number_plus_one = team.open_barriers = team.depth = 0;
    team.waiting = OpenMpState::none;
    team.membership = {};
    off_cpu.start(started_, origin.cpu_clock);
    unwinder_.set_stack(origin.stack);
    counters_.start(tid_, origin.usage);
    if (counters_.is_open()) counters_.count_from(cpu_now());
    debug("thread ", tid_, " begins");
    clock_.start(tid_, 0);
}

void SampledThread::take_sample(const siginfo_t& info, const ucontext_t& context) noexcept {
    const Nanoseconds now = this_process.age();
    const Nanoseconds cpu = read_clock(thread_clock(0)) - cpu_at_start_;
    errand_time = 0;
    const Nanoseconds weight = clock_.weigh(info, cpu);
    if (weight == 0 && (counters_.is_open() || sampling_is_paused)) return;
    const rusage usage = own_usage();
    if (weight == 0) update_counters(usage, cpu);
    const bool touched_new_pages = weight == 0 || record_sample(registers_of(context), usage, weight, cpu, now);

    // Time on the wall is cheaper to read, but a long stretch of it may include another process's turn.
    const Nanoseconds elapsed = this_process.age() - now;
    Nanoseconds spent = elapsed;
    const bool was_slow = spent > 30 * kMicrosecond;
    if (was_slow) spent = cpu_now() - cpu;
    if (touched_new_pages || was_slow) {
        if (elapsed - spent > kMillisecond && errand_time > 0) record_own_sleep(now, elapsed - spent);
        const rusage after = own_usage();
        counters_.skip_all(after, cpu + spent);
        collector_faults += after.ru_minflt - usage.ru_minflt;
    }
    // Walking a very deep stack must not crowd out the program. One slow sample may only have had more to set up.
    constexpr int kRestFactor = 20;
    const Nanoseconds deep_walk =
        weight > 0 && was_slow && frames_[kOwnFrames / 2] == format::kElidedFrames ? spent : 0;
    clock_.rest_until(cpu + kRestFactor * std::min(deep_walk, std::exchange(last_deep_walk_, deep_walk)));
    overhead_ += spent + errand_time;
}

void SampledThread::update_counters(const rusage& usage, Nanoseconds cpu) noexcept {
    counters_.update(usage, cpu);
    if (counters_.is_open()) return;
    counters_.open_defaults();
    counters_.count_from(cpu_now());
}

bool SampledThread::record_sample(const Registers& registers, const rusage& usage, Nanoseconds weight, Nanoseconds cpu,
                                  Nanoseconds now) noexcept {
    if (sampling_is_paused.load(std::memory_order_relaxed)) [[unlikely]] {
        counters_.skip_all(usage, cpu);
        describe_if_stale(now);
        return table.add({{&format::kNoFrame, 1}, false}, key_for(Measure::paused, now), {1, weight}, now);
    }
    update_counters(usage, cpu);
    int64_t deltas[format::kMaxEvents];
    const std::span totals = counters_.totals();
    for (size_t i = 0; i < totals.size(); ++i) {
        deltas[i] = totals[i].count - std::exchange(sampled_totals_[i], totals[i].count);
    }
    describe_if_stale(now);

    // A wait that the thread has jumped out of is never closed.
    if (off_cpu.wait.registers.sp != 0 && registers.sp > off_cpu.wait.registers.sp + kSmallestPage) off_cpu.wait = {};
    frames_[kOwnFrames / 2] = format::kNoFrame;
    const Walk walk = unwinder_.walk(registers, {frames_, kOwnFrames});
    const bool idle = team.is_idle();
    const format::Stack stack = idle ? format::Stack{{frames_, walk.count}, walk.whole} : with_opener(walk, frames_);
    const OpenMpState state = idle ? OpenMpState::idle : team.waiting;
    format::EntryKey key = key_for(Measure::cpu, now);
    key.openmp = static_cast<uint8_t>(state) & 3;
    const bool is_new = table.add(stack, key, {1, weight, {deltas, totals.size()}}, now);

    const Nanoseconds preempted = off_cpu.take_preempted(now, cpu + cpu_at_start_, usage.ru_nvcsw);
    if (preempted > 0) record_asleep(stack, state, now - preempted, now);
    return record_overflows(frames_[0], now) || is_new || preempted > 0;
}

bool SampledThread::record_overflows(format::Frame here, Nanoseconds now) noexcept {
    const uint32_t unloads = unload_count.load(std::memory_order_relaxed);
    const bool maybe_unloaded = std::exchange(unloads_seen_, unloads) != unloads;
    bool is_new = false;
    for (Overflow overflow{}; counters_.next_overflow(overflow);) {
        format::Frame frame = overflow.address == Overflow::kHere ? here : format::kNoFrame;
        if (overflow.address > Overflow::kHere) frame = unwinder_.frame_at(overflow.address, maybe_unloaded);
        const auto measure = static_cast<Measure>(static_cast<uint32_t>(Measure::overflow) + overflow.event);
        is_new |= table.add({{&frame, 1}, false}, key_for(measure, now), {overflow.samples, overflow.count}, now);
    }
    return is_new;
}

void SampledThread::collect_overflows() noexcept {
    if (!counters_.is_open() || sampling_is_paused) return;
    const Nanoseconds now = this_process.age();
    counters_.update(own_usage(), cpu_now());
    describe_if_stale(now);
    record_overflows(format::kNoFrame, now);
    ++unloads_seen_;  // The unload that follows can't mislead what is collected from here on.
}

format::Stack SampledThread::with_opener(Walk walk, std::span<format::Frame> frames) const noexcept {
    const Membership membership = team.membership;
    if (!membership.is_valid() || walk.count == frames.size()) return {frames.first(walk.count), walk.whole};
    const Opening& opening = *membership.opening;
    const size_t count = std::min({opening.frame_count, Opening::kMaxFrames, frames.size() - walk.count - 1});
    frames[walk.count] = format::kParallelRegion;
    std::copy_n(opening.frames, count, &frames[walk.count] + 1);
    const bool whole = walk.whole && opening.whole && count == opening.frame_count;
    std::atomic_thread_fence(std::memory_order_acquire);
    if (!membership.is_valid() || !walk.whole) return {frames.first(walk.count), walk.whole};
    return {frames.first(walk.count + 1 + count), whole};
}

bool SampledThread::describe_opening(Opening& opening, const Registers& registers, bool may_learn) noexcept {
    const std::span<format::Frame> own(opening.frames, Opening::kMaxFrames * 3 / 4);
    const Walk walk = may_learn ? unwinder_.walk(registers, own) : unwinder_.walk_if_known(registers, own);
    const format::Stack stack = with_opener(walk, opening.frames);
    opening.frame_count = stack.frames.size();
    opening.whole = stack.whole;
    opening.program_region = key_for(Measure::cpu, 0).region;
    return walk.count > 0;
}

format::EntryKey SampledThread::key_for(Measure measure, Nanoseconds time) const noexcept {
    uint16_t region = program_region.load(std::memory_order_relaxed);
    if (region == 0 && team.membership.is_open()) region = team.membership.opening->program_region;
    return {.slice = static_cast<uint16_t>(format::Slices::at(time)), .region = region, .measure = measure};
}

void SampledThread::record_asleep(format::Stack stack, OpenMpState state, Nanoseconds from, Nanoseconds to) noexcept {
    uint64_t waits = 1;
    for (from = std::max<Nanoseconds>(from, 0); from < to; waits = 0) {
        format::EntryKey key = key_for(Measure::off_cpu, from);
        key.openmp = static_cast<uint8_t>(state) & 3;
        const Nanoseconds until = std::min(to, static_cast<Nanoseconds>(format::Slices::start_of(key.slice + 1)));
        table.add(stack, key, {waits, until - from}, to);
        from = until;
    }
}

void SampledThread::record_own_sleep(Nanoseconds from, Nanoseconds asleep) noexcept {
    if (sampling_is_paused.load(std::memory_order_relaxed)) return;
    describe_if_stale(from + asleep);
    const format::Frame collector = unwinder_.frame_at(reinterpret_cast<uintptr_t>(&handle_sample_signal));
    off_cpu.place(asleep);
    record_asleep({{&collector, 1}, false}, OpenMpState::none, from, from + asleep);
}

void SampledThread::record_wait(const OpenWait& wait, Nanoseconds asleep, Nanoseconds now) noexcept {
    if (sampling_is_paused.load(std::memory_order_relaxed)) return;
    describe_if_stale(now);
    frames_[0] = unwinder_.frame_at(wait.function);
    Walk walk{0, 0, true};
    if (wait.registers.pc != 0) walk = unwinder_.walk(wait.registers, {frames_ + 1, kOwnFrames});
    ++walk.count;

    // A worker spins before it sleeps, so its sleep is the end of the wait.
    Nanoseconds idle_from = now;
    if (team.is_idle()) {
        const Nanoseconds closed = team.membership.opening->closed_at;
        idle_from = std::clamp(team.membership.is_valid() ? closed : 0, now - asleep, now);
    }
    record_asleep(with_opener(walk, frames_), team.waiting, now - asleep, idle_from);
    record_asleep({{frames_, walk.count}, walk.whole}, OpenMpState::idle, idle_from, now);
}

void SampledThread::describe_if_stale(Nanoseconds now) noexcept {
    if (table.has_thread() && described_slice_ == format::Slices::at(now)) return;
    describe(now, cpu_now(), OwnName().text, 0);
}

void SampledThread::describe(Nanoseconds now, Nanoseconds cpu, std::string_view name, uint32_t flags) noexcept {
    using namespace format;
    uint64_t row[thread_words(kMaxEvents)];
    row[thread_serial] = serial_;
    row[thread_tid] = tid_;
    row[thread_name] = row[thread_name + 1] = 0;
    std::copy_n(name.data(), std::min(name.size(), 2 * sizeof *row), reinterpret_cast<char*>(row + thread_name));
    row[thread_openmp_number] = team.number_plus_one;
    row[thread_start] = started_;
    row[thread_last_seen] = now;
    row[thread_cpu] = std::max<Nanoseconds>(cpu, 0);
    row[thread_overhead] = overhead_;
    row[thread_flags] = flags | clock_.flags();
    uint64_t* event = row + thread_first_event;
    for (const EventTotal& total : counters_.totals()) {
        *event++ = total.count;
        *event++ = uint64_t{total.share} << 8 | total.status;
    }
    table.describe_thread(row, now);
    described_slice_ = Slices::at(now);
}

void SampledThread::read_counters() noexcept {
    const Nanoseconds cpu = cpu_now();
    if (cpu >= 0 && !sampling_is_paused) counters_.read_before_end(cpu, this == this_thread);
}

void SampledThread::settle(const rusage* usage, std::string_view name) noexcept {
    const Nanoseconds now = this_process.age();
    const Nanoseconds cpu = cpu_now();
    if (cpu < 0) return;  // It left by a raw exit call.
    if (!sampling_is_paused) counters_.update_from_outside(usage, cpu);
    describe(now, cpu, name, 0);
    if (const OpenWait wait = off_cpu.wait; wait.function != 0) {
        if (const Nanoseconds asleep = off_cpu.end(wait, now, tid_); asleep > 0) record_wait(wait, asleep, now);
    }
    if (!sampling_is_paused) record_overflows(format::kNoFrame, now);
}

void SampledThread::end() noexcept {
    clock_.stop();
    const Nanoseconds now = this_process.age();
    const Nanoseconds cpu = read_clock(thread_clock(0)) - cpu_at_start_;
    if (sampling_is_paused) {
        counters_.skip_all(own_usage(), cpu);
    } else {
        counters_.update(own_usage(), cpu);
    }
    const OwnName name;
    if (!table.has_thread()) describe(now, cpu, name.text, 0);
    record_overflows(format::kNoFrame, now);
    describe(now, cpu, name.text, format::thread_ended);
    counters_.close();
    debug("thread ", tid_, " ends after ", cpu / kMicrosecond, " us of CPU time");
    tid_ = 0;
}

}  // namespace strobo::collector
