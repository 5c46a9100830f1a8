#include <sys/auxv.h>

#include <cstring>

#include "collector/system/architecture.h"
#include "collector/system/memory.h"

asm(R"(
    .pushsection .text
    .globl strobo_call_on_stack
    .hidden strobo_call_on_stack
    .type strobo_call_on_stack, %function
    .balign 4
strobo_call_on_stack:
    .cfi_startproc
    stp x29, x30, [sp, -16]!
    mov x29, sp
    .cfi_def_cfa x29, 16
    .cfi_offset x29, -16
    .cfi_offset x30, -8
    mov sp, x2
    blr x1
    mov sp, x29
    ldp x29, x30, [sp], 16
    .cfi_def_cfa sp, 0
    .cfi_restore x29
    .cfi_restore x30
    ret
    .cfi_endproc
    .size strobo_call_on_stack, . - strobo_call_on_stack
    .popsection
)");

namespace strobo::collector {
namespace {

/// Large vector registers spill out of the context, to a place that one of its records points at.
void move_extra_context(ucontext_t& context, uintptr_t shift) noexcept {
    constexpr uint32_t kExtraMagic = 0x45585401;
    struct Record {
        uint32_t magic, size;
        uint64_t data;
    };
    auto* record = reinterpret_cast<Record*>(context.uc_mcontext.__reserved);
    while (record->magic != 0 && record->magic != kExtraMagic) {
        record = pointer_to<Record>(address_of(record) + record->size);
    }
    if (record->magic == kExtraMagic) record->data += shift;
}

}  // namespace

void deliver_on_stack(const Delivery& delivery, void* handler, uintptr_t top) noexcept {
    const uintptr_t start = address_of(delivery.info);
    const uintptr_t shift = (top - delivery.frame_end) & ~uintptr_t{15};
    std::memcpy(pointer_to<void>(start + shift), delivery.info, delivery.frame_end - start);
    auto* context = pointer_to<ucontext_t>(address_of(delivery.context) + shift);
    move_extra_context(*context, shift);
    register long number asm("x0") = delivery.number;
    register uintptr_t info asm("x1") = start + shift;
    register ucontext_t* moved asm("x2") = context;
    register uintptr_t frame asm("x3") = registers_of(*context).fp;
    register void* restorer asm("x4") = delivery.restorer;
    register void* target asm("x16") = handler;
    asm volatile("mov sp, x1; mov x29, x3; mov x30, x4; br x16"
                 :
                 : "r"(number), "r"(info), "r"(moved), "r"(frame), "r"(restorer), "r"(target)
                 : "memory");
    __builtin_unreachable();
}

FreshDelivery fresh_delivery_in(const ucontext_t& context) noexcept {
    const mcontext_t& now = context.uc_mcontext;
    const uintptr_t before = now.sp + kSignalContextOffset;
    // Above the ucontext, the kernel makes a frame record of the interrupted code's registers.
    if (now.regs[0] == 0 || now.regs[0] >= NSIG || now.regs[29] < before + sizeof(mcontext_t)) return {};
    const auto link = read_or_zero<uintptr_t>(now.regs[29] + sizeof(uintptr_t));
    if (link == 0 || link != read_or_zero<uintptr_t>(before + place_in_context(30))) return {};
    // A handler that only spins keeps coming back to its first instruction.
    constexpr uint64_t kConditionFlags = 0xf0000000;
    constexpr uint32_t kBranchToItself = 0x14000000;
    const auto flags_before = read_or_zero<uint64_t>(before + place_in_context(33));
    if (((flags_before ^ now.pstate) & kConditionFlags) != 0 || read_or_zero<uint32_t>(now.pc) == kBranchToItself)
        return {};
    return {static_cast<int>(now.regs[0]), pointer_to<const ucontext_t>(before)};
}

KnownCode recognise_code(uintptr_t address) noexcept {
    const auto instruction = [](uintptr_t at) { return read_or_zero<uint32_t>(at); };
    constexpr uint32_t kMoveSigreturn = 0xd2801168, kSupervisorCall = 0xd4000001, kBranchToX17 = 0xd61f0220;
    const uintptr_t here = (address + 1) & ~uintptr_t{3};
    for (const uintptr_t start : {here, here - 4}) {
        if (instruction(start) == kMoveSigreturn && instruction(start + 4) == kSupervisorCall) {
            return KnownCode::signal_return;
        }
    }
    // A PLT entry is four instructions, which start with `adrp x16` and end with `br x17`.
    const uintptr_t entry = address & ~uintptr_t{15};
    const bool in_plt = (instruction(entry) & 0x9f00001f) == 0x90000010 && instruction(entry + 12) == kBranchToX17;
    return in_plt ? KnownCode::frameless : KnownCode::other;
}

uintptr_t ask_valgrind(ValgrindRequest kind, uintptr_t first, uintptr_t second) noexcept {
    // valgrind's client request: rotations that add up to nothing, and an or of a register with itself.
    const uintptr_t request[6] = {static_cast<uintptr_t>(kind), first, second};
    register uintptr_t answer asm("x3") = 0;
    register const uintptr_t* words asm("x4") = request;
    asm volatile("ror x12, x12, #3; ror x12, x12, #13; ror x12, x12, #51; ror x12, x12, #61; orr x10, x10, x10"
                 : "+r"(answer)
                 : "r"(words)
                 : "memory");
    return answer;
}

CpuModel cpu_model() noexcept {
    if ((getauxval(AT_HWCAP) & HWCAP_CPUID) == 0) return CpuModel("aarch64");
    uint64_t identity = 0;
    asm("mrs %0, midr_el1" : "=r"(identity));
    return CpuModel("aarch64, implementer ", identity >> 24 & 0xff, ", part ", identity >> 4 & 0xfff);
}

uintptr_t fiber_start_address() noexcept {
    uintptr_t stack[16] = {};
    ucontext_t context{};
    context.uc_stack = {stack, 0, sizeof stack};
    makecontext(
        &context, [] {}, 0);
    return registers_of(context).extra;
}

}  // namespace strobo::collector
