#include <cpuid.h>

#include <cstring>
#include <string_view>

#include "collector/system/architecture.h"
#include "collector/system/memory.h"

asm(R"(
    .pushsection .text
    .globl strobo_call_on_stack
    .hidden strobo_call_on_stack
    .type strobo_call_on_stack, @function
strobo_call_on_stack:
    .cfi_startproc
    push %rbp
    .cfi_def_cfa_offset 16
    .cfi_offset %rbp, -16
    mov %rsp, %rbp
    .cfi_def_cfa_register %rbp
    mov %rdx, %rsp
    call *%rsi
    leave
    .cfi_def_cfa %rsp, 8
    ret
    .cfi_endproc
    .size strobo_call_on_stack, . - strobo_call_on_stack
    .popsection
)");

namespace strobo::collector {
namespace {

bool code_is(uintptr_t address, std::string_view bytes) noexcept {
    char found[16];
    return copy_if_readable(found, address, bytes.size()) && std::string_view(found, bytes.size()) == bytes;
}

}  // namespace

void deliver_on_stack(const Delivery& delivery, void* handler, uintptr_t top) noexcept {
    // The frame starts with the restorer's address, and its saved vector registers must stay aligned to 64 bytes.
    const uintptr_t start = address_of(delivery.context) - sizeof(void*);
    const uintptr_t shift = (top - delivery.frame_end) & ~uintptr_t{63};
    std::memcpy(pointer_to<void>(start + shift), pointer_to<void>(start), delivery.frame_end - start);
    auto* context = pointer_to<ucontext_t>(address_of(delivery.context) + shift);
    if (auto& saved = context->uc_mcontext.fpregs; saved != nullptr) {
        saved = pointer_to<_libc_fpstate>(address_of(saved) + shift);
    }
    asm volatile("mov %0, %%rsp; jmp *%1"
                 :
                 : "c"(start + shift), "b"(handler), "a"(0), "D"(delivery.number),
                   "S"(address_of(delivery.info) + shift), "d"(context)
                 : "memory");
    __builtin_unreachable();
}

FreshDelivery fresh_delivery_in(const ucontext_t& context) noexcept {
    const greg_t* now = context.uc_mcontext.gregs;
    // The kernel's ucontext follows the restorer's address, and the siginfo follows that.
    constexpr greg_t kKernelContextBytes = 304;
    if (now[REG_RDX] != now[REG_RSP] + 8 || now[REG_RSI] != now[REG_RDX] + kKernelContextBytes || now[REG_RAX] != 0 ||
        now[REG_RDI] <= 0 || now[REG_RDI] >= NSIG)
        return {};
    // A handler that only spins keeps coming back to its first instruction.
    constexpr greg_t kArithmeticFlags = 0x8d5;
    const auto flags_before = read_or_zero<greg_t>(now[REG_RDX] + place_in_context(REG_EFL));
    if (((flags_before ^ now[REG_EFL]) & kArithmeticFlags) != 0 || code_is(now[REG_RIP], "\xeb\xfe")) return {};
    return {static_cast<int>(now[REG_RDI]), pointer_to<const ucontext_t>(now[REG_RDX])};
}

KnownCode recognise_code(uintptr_t address) noexcept {
    using namespace std::string_view_literals;
    constexpr auto kSignalReturn = "\x48\xc7\xc0\x0f\x00\x00\x00\x0f\x05"sv;  // mov $15, %rax; syscall
    for (const uintptr_t start : {address + 1, address, address - 7}) {
        if (code_is(start, kSignalReturn)) return KnownCode::signal_return;
    }
    // Go's runtime.goexit is an aligned function of a nop, a call and a nop, in padding of int3.
    const bool is_goexit =
        address % 16 == 0 && code_is(address - 1, "\xcc\x90\xe8"sv) && code_is(address + 6, "\x90\xcc\xcc"sv);
    return is_goexit ? KnownCode::goroutine_start : KnownCode::other;
}

uintptr_t ask_valgrind(ValgrindRequest kind, uintptr_t first, uintptr_t second) noexcept {
    // valgrind's client request: rotations that add up to nothing, and an exchange of a register with itself.
    const uintptr_t request[6] = {static_cast<uintptr_t>(kind), first, second};
    uintptr_t answer = 0;
    asm volatile("rolq $3, %%rdi; rolq $13, %%rdi; rolq $61, %%rdi; rolq $51, %%rdi; xchgq %%rbx, %%rbx"
                 : "+d"(answer)
                 : "a"(request)
                 : "cc", "memory");
    return answer;
}

CpuModel cpu_model() noexcept {
    unsigned brand[13] = {};
    for (size_t part = 0; part < 3; ++part) {
        __cpuid(0x80000002 + part, brand[4 * part], brand[4 * part + 1], brand[4 * part + 2], brand[4 * part + 3]);
    }
    std::string_view name = reinterpret_cast<const char*>(brand);
    while (name.starts_with(' ')) name.remove_prefix(1);
    while (name.ends_with(' ')) name.remove_suffix(1);
    return CpuModel(name);
}

uintptr_t fiber_start_address() noexcept {
    uintptr_t stack[16] = {};
    ucontext_t context{};
    context.uc_stack = {stack, 0, sizeof stack};
    makecontext(
        &context, [] {}, 0);
    return *pointer_to<uintptr_t>(registers_of(context).sp);
}

}  // namespace strobo::collector
