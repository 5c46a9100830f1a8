#include "collector/unwind/unwinder.h"

#include <pthread.h>
#include <sys/resource.h>

#include <algorithm>

#include "collector/system/environment.h"
#include "collector/unwind/cursor.h"
#include "collector/unwind/recovery.h"
#include "collector/unwind/rule_cache.h"

namespace strobo::collector {
namespace {

using format::Frame;

bool walks_stacks;
uintptr_t fiber_start;

/// The loader's first function calls the constructors, and has no unwind information.
bool is_process_start(const Cursor& cursor) noexcept {
    constexpr uintptr_t kSlack = 64;
    return cursor.sp() - (address_of(__libc_stack_end) - kSlack) < 2 * kSlack;
}

Rule learn_rule_at(const Cursor& cursor, const Module& module) noexcept {
    const uintptr_t address = cursor.address();
    if (address + 1 == fiber_start) return {Rule::Kind::outermost};
    return learn_rule({module, cursor.registers(), cursor.was_interrupted(), cursor.extra_register()});
}

/// Nearly every frame is passed here. The loop makes no calls and works on copies, so that it runs in registers.
[[gnu::noinline]] void pass_plain_frames(Cursor& cursor, FrameList& frames, const Module& module) noexcept {
    Cursor here = cursor;
    FrameList list = frames;
    const AddressRange extent = module.extent;
    const uint64_t to_frame = module.frame_at(extent.start).bits - extent.start;
    for (uintptr_t address = here.address(); extent.holds(address); address = here.pc() - 1) {
        Rule rule;
        const uintptr_t sp = here.sp();
        if (!rule_cache.find({address + to_frame}, rule) || !here.step_if_plain(rule)) break;
        list.push({address + to_frame}, sp);
    }
    cursor = here;
    frames = list;
}

struct Attempt {
    Walk walk;
    int wanted_register;  ///< One that a frame is found by, and that the walk did not keep track of; or -1.
};

template <bool kMayLearn>
Attempt walk_stack(const Registers& registers, AddressRange stack, int extra_register, ModuleCache& modules,
                   FrameList frames) noexcept {
    constexpr size_t kMaxDepth = size_t{1} << 20;
    StackMemory memory(stack);
    Cursor cursor(registers, memory, extra_register);
    Recovery recovery(modules, kMayLearn, fiber_start);
    const Module* module = nullptr;
    while (frames.depth() < kMaxDepth) {
        uintptr_t address = cursor.address();
        if (module == nullptr || !module->extent.holds(address)) [[unlikely]] {
            module = modules.find_known(address);
            if (module == nullptr && !kMayLearn) return {{}, -1};
            if (module == nullptr) module = modules.find(address);
        }
        if (extra_register == kExtraRegister && module != nullptr) {
            pass_plain_frames(cursor, frames, *module);
            if (cursor.pc() < kSmallestPage) break;
            address = cursor.address();
            if (!module->extent.holds(address)) continue;
        }
        Rule rule{};
        Frame frame = Frame::of(0, address);
        if (module != nullptr) [[likely]] {
            frame = module->frame_at(address);
            const Frame key = rule_key(frame, extra_register);
            if (walks_stacks && (!rule_cache.find(key, rule) || is_outdated(rule, *module))) {
                if (!kMayLearn) return {{}, -1};
                rule = learn_rule_at(cursor, *module);
            }
        } else if (frames.depth() > 0 && !is_readable(address)) {
            break;
        } else {
            met_generated_code.store(true, std::memory_order_relaxed);
        }

        if (!rule.is_described()) [[unlikely]] {
            frames.push(frame, cursor.sp());
            if (!walks_stacks) break;
            if (is_process_start(cursor)) return {frames.finish(!recovery.has_gap()), -1};
            const Recovery::Outcome outcome = recovery.step(cursor, rule, module != nullptr, frames.depth());
            if (outcome == Recovery::Outcome::stuck) break;
            if (outcome == Recovery::Outcome::gap) frames.push(format::kElidedFrames, cursor.sp());
            continue;
        }
        // No call precedes these two return addresses: the byte before them is another function's.
        const bool never_called = rule.kind == Rule::Kind::signal_return || address + 1 == fiber_start;
        frames.push({frame.bits + (never_called ? cursor.pc() - address : 0)}, cursor.sp());
        if (rule.kind == Rule::Kind::outermost) return {frames.finish(!recovery.has_gap()), -1};
        if (!cursor.step(rule)) break;
    }
    const size_t certain = recovery.certain_depth();
    return {certain == 0 ? frames.finish(false) : frames.cut_at(certain), memory.wanted_register};
}

}  // namespace

void prepare_unwinding(bool stacks) noexcept {
    meet_loader();
    fiber_start = fiber_start_address();
    walks_stacks = stacks;
}

bool stacks_are_walked() noexcept { return walks_stacks; }

AddressRange main_thread_stack() noexcept {
    // The kernel maps nothing else within the stack's limit.
    constexpr rlim_t kFarthest = rlim_t{16} << 30;
    rlimit limit{};
    getrlimit(RLIMIT_STACK, &limit);
    const uintptr_t end = address_of(__libc_stack_end);
    return {end - std::min(limit.rlim_cur, kFarthest), end};
}

AddressRange created_thread_stack(size_t size) noexcept {
    // glibc keeps a thread's descriptor in the top page of its stack.
    const uintptr_t end = pthread_self();
    return {end - std::max<size_t>(size, 2 * kSmallestPage) + 2 * kSmallestPage, end};
}

Walk Unwinder::walk(const Registers& registers, std::span<Frame> room, uintptr_t* stack_pointers) noexcept {
    const FrameList frames(room, stack_pointers);
    modules_.begin_walk(ModuleCache::Check::by_content);
    const auto [walk, wanted] = walk_stack<true>(registers, stack_, kExtraRegister, modules_, frames);
    if (walk.whole || wanted < 0 || kHasLinkRegister) [[likely]] {
        return walk;
    }
    // Keeping track of every register would slow every walk, for the sake of some rare assembly.
    return walk_stack<true>(registers, stack_, wanted, modules_, frames).walk;
}

Walk Unwinder::walk_if_known(const Registers& registers, std::span<Frame> frames) noexcept {
    modules_.begin_walk(ModuleCache::Check::by_loader);
    const auto [walk, wanted] = walk_stack<false>(registers, stack_, kExtraRegister, modules_, FrameList(frames));
    return walk.whole || wanted < 0 ? walk : Walk{};
}

ReturnPlaces Unwinder::find_return_places(const Registers& registers, std::span<const uintptr_t*> places) noexcept {
    StackMemory memory(stack_);
    Cursor cursor(registers, memory, kExtraRegister);
    size_t count = 0;
    for (; walks_stacks && count < places.size() && stack_.holds(cursor.sp()); ++count) {
        const Module* module = modules_.find(cursor.address());
        Rule rule{};
        if (module == nullptr || !rule_cache.find(module->frame_at(cursor.address()), rule)) break;
        if (rule.kind == Rule::Kind::outermost || (!rule.is_described() && is_process_start(cursor)))
            return {count, true};
        if (rule.kind != Rule::Kind::return_on_stack || !cursor.step(rule)) break;
        const uintptr_t place = cursor.sp() + rule.return_offset;
        if (place < registers.sp || !stack_.holds(place)) break;
        places[count] = pointer_to<const uintptr_t>(place);
    }
    return {count, false};
}

Frame Unwinder::frame_if_known(uintptr_t address) noexcept {
    modules_.begin_walk(ModuleCache::Check::by_loader);
    const Module* module = modules_.find_known(address);
    return module != nullptr ? module->frame_at(address) : format::kNoFrame;
}

Frame Unwinder::frame_at(uintptr_t address, bool maybe_unloaded) noexcept {
    modules_.begin_walk(ModuleCache::Check::by_content);
    const Module* module = modules_.find(address);
    if (maybe_unloaded && (module == nullptr || !module->permanent)) return format::kNoFrame;
    return module != nullptr ? module->frame_at(address) : Frame::of(0, address);
}

}  // namespace strobo::collector
