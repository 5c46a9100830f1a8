/* How libstrobo reaches the collector. Not installed: programs use strobo.h. */
#ifndef STROBO_COLLECTOR_HOOKS_H
#define STROBO_COLLECTOR_HOOKS_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* One thread's exact figures for one region so far. */
struct strobo_region_record {
    uint32_t region;
    int32_t tid;
    uint64_t calls, wall_ns, cpu_ns;
    size_t event_count; /* events that were not counted are left out */
    const char* const* event_names;
    const int64_t* event_counts;
};

struct strobo_collector_hooks {
    /* Gives a region inside `parent` (0 for none) an id, or 0 if it can't. This writes to the profile: call it once a
       process for each, and keep the id. Ids stay valid in a forked child. */
    uint32_t (*define_region)(uint32_t parent, const char* name);
    /* The calling thread's samples belong to `region` from now on. It costs one store. */
    void (*enter_region)(uint32_t region);
    /* Writes records to the profile. They replace earlier ones of the same region and thread. */
    void (*store_records)(const struct strobo_region_record* records, size_t count);
    void (*set_paused)(int paused);
    void (*add_note)(const char* text);
    /* The calling thread's running count of the minor faults that the collector has taken in its signal handler, which
       regions leave out. The address holds for the thread's life. */
    const volatile int64_t* (*own_faults)(void);
};

/* libstrobo defines this to return null, and the collector interposes it. */
__attribute__((visibility("default"))) const struct strobo_collector_hooks* strobo_collector_hooks_v1(void);

#ifdef __cplusplus
}
#endif

#endif
