// Control flow that is hard to follow. It has no headers, so any cross compiler can build it.
void step(int);
__attribute__((cold)) void complain(long);
__attribute__((noreturn)) void abort(void);

// clang-format off
long switched(const unsigned char* code, long n) {
    long value = 1;
    for (long i = 0; i < n; i++) {  // switched
        switch (code[i]) {
            case 0: value += 3; break;
            case 1: value *= 5; break;
            case 2: step(2); break;
            case 3: value ^= i; break;
            case 4: value >>= 1; step(4); break;
            case 5: value -= n; break;
            case 6: value /= 7; break;
            case 7: value = -value; step(7); break;
            case 8: value |= 64; break;
            case 9: value %= 1000; break;
            case 10: value <<= 3; break;
            case 11: value &= n; break;
            case 12: step(12); step(1); break;
            case 13:
                while (code[value & 255] == 1)  // in_case
                    step(value++);
                break;
            default: step(0);
        }
    }
    return value;
}

void with_cold_part(double* x, long n) {
    for (long i = 0; i < n; i++) {  // with_cold_part
        if (x[i] < 0) {
            complain(i);
            x[i] = 0;
        }
        x[i] *= 2;
    }
}

__attribute__((noinline, noreturn)) static void give_up(void) { step(1); abort(); }

// These have no loop. What follows the call of give_up jumps back to the start.
void ends_in_call(void (*next)(int), int x) { step(x); next(x); }
void uses_give_up(int x) { if (x) give_up(); }

#ifdef __x86_64__
__asm__(".globl after_last_call\n.type after_last_call, @function\nafter_last_call:\n"
        "test %edi, %edi; jnz 3f\n"
        "1: test %esi, %esi; jnz 2f; ret\n"
        "2: call give_up\n"
        "3: inc %esi; jmp 1b\n"
        ".size after_last_call, . - after_last_call\n"
        ".globl bad_bytes\n.type bad_bytes, @function\nbad_bytes:\n"
        "1: dec %edi; jnz 1b; ret; .byte 0x06, 0x07\n"
        ".size bad_bytes, . - bad_bytes\n"
        ".globl into_instruction\n.type into_instruction, @function\ninto_instruction:\n"
        "1: mov $0x90909090, %eax; dec %edi; jnz 1b + 1; ret\n"
        ".size into_instruction, . - into_instruction\n");
#endif

long threaded(const unsigned char* code, void** table) {
    long value = 0;
    if (!code) { table[0] = &&add; table[1] = &&twice; table[2] = &&done; return 0; }
    goto *table[*code++];
add: value += 1; goto *table[*code++];
twice: value *= 2; goto *table[*code++];
done: return value;
}
