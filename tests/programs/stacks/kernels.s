# Frames that only assembly has, for x86-64. Each function takes a callback. Those without .cfi lines have no unwind
# information.
        .macro function name
        .globl \name
        .type \name, @function
\name:
        .endm
        .text

# As OpenBLAS's: the old stack pointer is in rbx, and a large buffer lies below it, with whatever was there before.
function keeps_sp_in_rbx
        sub $96, %rsp
        mov %rbx, (%rsp)
        mov %rbp, 8(%rsp)
        mov %rsp, %rbx
        sub $8192, %rsp
        and $-4096, %rsp
        mov $3, %ebp
        mov %rdi, 16(%rsp)
1:      call *16(%rsp)
        dec %rbp
        jnz 1b
        mov %rbx, %rsp
        mov (%rsp), %rbx
        mov 8(%rsp), %rbp
        add $96, %rsp
        ret

# The old stack pointer is stored in the realigned frame.
function keeps_sp_in_frame
        push %rbp
        mov %rsp, %rax
        sub $512, %rsp
        and $-64, %rsp
        mov %rax, 40(%rsp)
        xor %ebp, %ebp
        call *%rdi
        mov 40(%rsp), %rsp
        pop %rbp
        ret

function describes_sp_in_frame
        .cfi_startproc
        mov %rsp, %rax
        .cfi_def_cfa_register %rax
        sub $512, %rsp
        and $-64, %rsp
        mov %rax, 40(%rsp)
        .cfi_escape 0x0f, 5, 0x77, 40, 0x06, 0x23, 8  # the word at rsp + 40, plus 8
        call *%rdi
        mov 40(%rsp), %rsp
        .cfi_def_cfa %rsp, 8
        ret
        .cfi_endproc

function describes_sp_in_r12
        .cfi_startproc
        push %r12
        .cfi_def_cfa_offset 16
        .cfi_offset %r12, -16
        mov %rsp, %r12
        .cfi_def_cfa_register %r12
        and $-256, %rsp
        call spoils_r12
        mov %r12, %rsp
        .cfi_def_cfa_register %rsp
        pop %r12
        .cfi_def_cfa_offset 8
        .cfi_restore %r12
        ret
        .cfi_endproc

spoils_r12:
        push %r12
        xor %r12d, %r12d
        call *%rdi
        pop %r12
        ret

# As vfork does.
function keeps_return_in_register
        .cfi_startproc
        pop %rdi
        .cfi_def_cfa_offset 0
        .cfi_register %rip, %rdi
        mov %rbp, %r11
        .cfi_register %rbp, %r11
        xor %ebp, %ebp
        mov %r11, %rbp
        .cfi_restore %rbp
        push %rdi
        .cfi_def_cfa_offset 8
        .cfi_offset %rip, -8
        ret
        .cfi_endproc

# The first way ahead has a call that never returns, and the next function's `ret` after it.
function has_dead_end
        sub $40, %rsp
        call *%rdi
        test %rsp, %rsp
        jz 2f
        call spins_briefly
        add $40, %rsp
        ret
2:      call *%rdi
spins_briefly:
        nop
        ret

# Its frame holds a true return address where the `ret` of the function after it would look for one.
function ends_in_call
        push (%rsp)
        call *%rdi
function follows_it
        ret

# These two return by a computed jump, which leaves only the frame pointer to go by.
function hides_return
        push %rbp
        mov %rsp, %rbp
        call *%rdi
        pop %rbp
        pop %rax
        jmp *%rax

function hides_return_and_frame
        sub $24, %rsp
        call *%rdi
        add $24, %rsp
        pop %rax
        jmp *%rax

        .section .note.GNU-stack, "", @progbits
