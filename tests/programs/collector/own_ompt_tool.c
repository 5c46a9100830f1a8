// An OMPT tool that says so when the runtime starts it.
#include <stdio.h>

static int initialize(void) { return puts("tool started") >= 0 && fflush(stdout) == 0; }
static void finalize(void) {}

void* ompt_start_tool(void) {
    static void* tool[3] = {initialize, finalize};
    return tool;
}
