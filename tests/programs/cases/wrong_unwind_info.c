// Calls hot_spot through hand-written assembly whose unwind information is wrong: it says
// the frame is found through a register that in fact points at forbidden memory.
// x86-64 only; elsewhere it just computes.
// expect: exit=0
#include "common.h"

#ifdef __x86_64__
double misdescribed(double (*function)(double), void* scratch, double seconds);
__asm__(
    ".pushsection .text\n"
    ".type misdescribed, @function\n"
    "misdescribed:\n"
    "  .cfi_startproc\n"
    "  push %rbp\n"
    "  .cfi_def_cfa %rbp, 16\n"
    "  .cfi_offset %rbp, -16\n"
    "  mov %rsi, %rbp\n"
    "  call *%rdi\n"
    "  pop %rbp\n"
    "  .cfi_def_cfa %rsp, 8\n"
    "  ret\n"
    "  .cfi_endproc\n"
    ".size misdescribed, . - misdescribed\n"
    ".popsection\n");
#else
#define misdescribed(function, scratch, seconds) function(seconds)
#endif

int main(void) {
    char* forbidden = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(forbidden != MAP_FAILED);
    CHECK(misdescribed(hot_spot, forbidden + 2048, HOT_SECONDS) >= HOT_SECONDS);
    return say_ok();
}
