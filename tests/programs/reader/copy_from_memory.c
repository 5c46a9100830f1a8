// copy_from_memory LIBRARY OUTPUT: loads a library, and writes each of its segments from memory to its offset in a
// file.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <unistd.h>

static int copy(struct dl_phdr_info* library, size_t size, void* data) {
    (void)size;
    char** arguments = data;
    if (strcmp(library->dlpi_name, arguments[1]) != 0) return 0;
    const int output = open(arguments[2], O_WRONLY | O_CREAT | O_TRUNC, 0644);
    for (int i = 0; i < library->dlpi_phnum; ++i) {
        const ElfW(Phdr)* segment = &library->dlpi_phdr[i];
        if (segment->p_type != PT_LOAD) continue;
        const void* start = (const void*)(library->dlpi_addr + segment->p_vaddr);
        if (pwrite(output, start, segment->p_filesz, (off_t)segment->p_offset) != (ssize_t)segment->p_filesz) return -1;
    }
    return 1;
}

int main(int count, char** arguments) {
    return count == 3 && dlopen(arguments[1], RTLD_LAZY) != NULL && dl_iterate_phdr(copy, arguments) == 1 ? 0 : 1;
}
