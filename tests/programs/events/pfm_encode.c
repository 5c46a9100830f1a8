// Prints libpfm4's encoding of each native event that its arguments name.
#include <inttypes.h>
#include <perfmon/pfmlib_perf_event.h>
#include <stdio.h>

int main(int argc, char** argv) {
    if (pfm_initialize() != PFM_SUCCESS) return 1;
    for (int i = 1; i < argc; i++) {
        struct perf_event_attr attributes = {.size = sizeof attributes};
        pfm_perf_encode_arg_t argument = {.attr = &attributes, .size = sizeof argument};
        if (pfm_get_os_event_encoding(argv[i], PFM_PLM3, PFM_OS_PERF_EVENT, &argument) != PFM_SUCCESS) return 1;
        printf("%s 0x%" PRIx64 " 0x%" PRIx64 "\n", argv[i], (uint64_t)attributes.config, (uint64_t)attributes.config1);
    }
    return 0;
}
