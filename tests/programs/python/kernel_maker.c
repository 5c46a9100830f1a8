// A JIT compiler in small: it runs a loop from anonymous memory, and publishes its name as LLVM does for debuggers.
#include <elf.h>
#include <stddef.h>
#include <string.h>
#include <sys/mman.h>

#define NAME "_ZN8__main__6kernelB2v1Ex"

static struct {
    void *next, *previous, *object;
    size_t size;
} entry;

struct {
    uint32_t version, action;
    void *changed, *first;
} __jit_debug_descriptor = {.version = 1};  // NOLINT(bugprone-reserved-identifier): debuggers look for this name.

static struct Object {
    Elf64_Ehdr header;
    Elf64_Shdr sections[4];
    Elf64_Sym symbols[2];
    char names[64];
} object = {
    .header = {.e_ident = ELFMAG, .e_type = ET_REL, .e_shoff = offsetof(struct Object, sections), .e_shnum = 4},
    .sections = {[1] = {.sh_type = SHT_PROGBITS},
                 [2] = {.sh_type = SHT_SYMTAB,
                        .sh_offset = offsetof(struct Object, symbols),
                        .sh_size = 2 * sizeof(Elf64_Sym),
                        .sh_link = 3},
                 [3] = {.sh_type = SHT_STRTAB, .sh_offset = offsetof(struct Object, names)}},
    .symbols = {[1] = {.st_name = 1, .st_info = ELF64_ST_INFO(STB_GLOBAL, STT_FUNC), .st_shndx = 1, .st_size = 16}},
    .names = "\0" NAME};

// Both count their argument down to zero.
#if defined(__x86_64__)
static const unsigned char kLoop[] = {0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3};
#else
static const uint32_t kLoop[] = {0xf1000400, 0x54ffffe1, 0xd65f03c0};
#endif

long run_kernel(long rounds) {
    static char* code;
    if (code == NULL) {
        code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        memcpy(code, kLoop, sizeof kLoop);
        __builtin___clear_cache(code, code + sizeof kLoop);
        object.sections[1].sh_addr = (Elf64_Addr)code;
        entry.object = &object;
        entry.size = sizeof object;
        __jit_debug_descriptor.first = &entry;
    }
    ((void (*)(long))code)(rounds);
    return rounds + 1;
}
