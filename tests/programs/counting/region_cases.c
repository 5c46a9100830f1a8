// Usage: region_cases CASE. Uses libstrobo in that way, checks the calls' results, and prints the regions as JSON.
#include "touch_pages.h"

#include <sched.h>
#include <strobo.h>

#define OK(call) CHECK((call) == STROBO_OK)
#define REGION(name, work)             \
    do {                               \
        OK(strobo_region_begin(name)); \
        work;                          \
        OK(strobo_region_end(name));   \
    } while (0)

static int64_t count_of(const char* region, const char* event) {
    int64_t count;
    OK(strobo_region_count(region, event, &count));
    return count;
}

static int64_t calls_of(const char* region) {
    struct strobo_counts counts;
    OK(strobo_region_read(region, &counts));
    return counts.calls;
}

static void* ten_times(void* unused) {
    for (int call = 0; call < 10; call++) {
        REGION("touch", touch_pages(100));
        touch_pages(50);
    }
    return unused;
}

static void faults(void) { REGION("outer", ten_times(NULL)); }

static void* compute_and_touch(void* unused) {
    for (int call = 0; call < 10; call++) REGION("touch", (touch_pages(100), hot_spot(0.005)));
    return unused;
}

static void threads(void) {
    pthread_t all[4];
    for (int i = 0; i < 4; i++) all[i] = start_thread(compute_and_touch, NULL);
    for (int i = 0; i < 200; i++) OK(strobo_print("/dev/null"));
    for (int i = 0; i < 4; i++) join_thread(all[i]);
    compute_and_touch(NULL);
}

// The thread's clock is read inside the regions and around them, so the library's figures lie between the two.
static void times(void) {
    const char* names[] = {"compute", "short", "sleep"};
    for (int kind = 0; kind < 3; kind++) {
        double inside = 0, around = 0;
        for (int call = 0; call < (kind == 0 ? 5 : 500); call++) {
            const double before = cpu_now();
            OK(strobo_region_begin(names[kind]));
            const double start = cpu_now();
            if (kind == 0) hot_spot(0.01);
            for (volatile int step = 0; kind == 1 && step < 10000; step = step + 1) continue;
            if (kind == 2) usleep(20);
            inside += cpu_now() - start;
            OK(strobo_region_end(names[kind]));
            around += cpu_now() - before;
        }
        char note[100];
        snprintf(note, sizeof note, "[%.9f, %.9f]", inside, around);
        OK(strobo_note(note));
    }
}

static void descend(int levels) {
    if (levels > 0) REGION("recursive", (touch_pages(10), descend(levels - 1)));
}

static void nesting(void) {
    descend(20);
    REGION("a", REGION("shared", touch_pages(100)));
    REGION("b", REGION("shared", REGION("b", touch_pages(200))));
    CHECK(calls_of("shared") == 2 && count_of("shared", " Page-Faults") / 10 == 30);
    CHECK(calls_of("b") == 2 && count_of("b", "page-faults") / 10 == 20);
    for (int level = 0; level < 50000; level++) OK(strobo_region_begin("deep"));
    for (int level = 0; level < 50000; level++) OK(strobo_region_end("deep"));
}

static void resets(void) {
    join_thread(start_thread(ten_times, NULL));
    ten_times(NULL);
    REGION("kept", touch_pages(30));
    CHECK(calls_of("touch") == 20);
    OK(strobo_region_reset("touch"));
    CHECK(calls_of("touch") == 0 && count_of("touch", "page-faults") == 0 && calls_of("kept") == 1);
    OK(strobo_region_reset(NULL));
    REGION("touch", touch_pages(100));
}

static void misuse(void) {
    char too_long[300] = "";
    memset(too_long, 'x', 256);
    int64_t count = 0;
    errno = EDOM;
    CHECK(strobo_region_end("never") == STROBO_ERROR_UNMATCHED_END);
    CHECK(strobo_set_events("page-fualts") == STROBO_ERROR_UNKNOWN_EVENT && strstr(strobo_last_error(), "page-faults"));
    CHECK(strobo_set_events("r123456789abcdef,PAPI_BTAC_M") == STROBO_ERROR_NOT_COUNTED);
    OK(strobo_region_begin("kept"));
    touch_pages(100);
    CHECK(strobo_region_end("other") == STROBO_ERROR_UNMATCHED_END && strstr(strobo_last_error(), "'kept'"));
    CHECK(strobo_region_begin(NULL) == STROBO_ERROR_ARGUMENT && strobo_region_end(NULL) == STROBO_ERROR_ARGUMENT);
    CHECK(strobo_region_begin("") == STROBO_ERROR_ARGUMENT && strobo_region_begin(too_long) == STROBO_ERROR_ARGUMENT);
    CHECK(strobo_set_events("task-clock") == STROBO_ERROR_IN_USE);
    CHECK(strobo_set_scope(9) == STROBO_ERROR_ARGUMENT && strobo_set_format(-1) == STROBO_ERROR_ARGUMENT);
    CHECK(strobo_region_reset("nowhere") == STROBO_ERROR_UNKNOWN_REGION);
    CHECK(strobo_region_read("kept", NULL) == STROBO_ERROR_ARGUMENT && strobo_note(NULL) == STROBO_ERROR_ARGUMENT);
    CHECK(strobo_region_count("kept", "branches", &count) == STROBO_ERROR_UNKNOWN_EVENT && count == -1);
    CHECK(strobo_print("no/such/folder") == STROBO_ERROR_FILE && strobo_append("/dev/full") == STROBO_ERROR_FILE);
    CHECK(errno == EDOM);
    int ends[2];
    const int saved_stderr = dup(STDERR_FILENO);
    CHECK(pipe(ends) == 0 && close(ends[0]) == 0 && dup2(ends[1], STDERR_FILENO) >= 0);
    const int into_closed_pipe = strobo_print(NULL);
    CHECK(dup2(saved_stderr, STDERR_FILENO) >= 0 && into_closed_pipe == STROBO_ERROR_FILE);
    touch_pages(100);
    OK(strobo_region_end("kept"));
    for (int code = 0; code < STROBO_ERROR_COUNT; code++) CHECK(strcmp(strobo_strerror(code), strobo_strerror(-1)));
}

static void too_many(void) {
    char name[20];
    for (int number = 0; number < 10000; number++) {
        snprintf(name, sizeof name, "%d", number);
        REGION(name, );
    }
    CHECK(strobo_region_begin("one more") == STROBO_ERROR_LIMIT);
    REGION("9999", );
    CHECK(calls_of("9999") == 2);
    exit(say_ok());
}

static void forks(void) {
    OK(strobo_set_events("page-faults,task-clock"));
    OK(strobo_set_format(STROBO_FORMAT_CSV));
    REGION("before", touch_pages(100));
    OK(strobo_region_begin("across"));
    pid_t children[4];
    for (int i = 0; i < 4; i++) {
        if ((children[i] = fork()) != 0) continue;
        touch_pages(1000);
        hot_spot(0.02);
        OK(strobo_region_end("across"));
        CHECK(calls_of("before") == 0 && count_of("across", "task-clock") > 19000000);
        OK(strobo_append("all.csv"));
        exit(0);
    }
    for (int i = 0; i < 4; i++) expect_exit(children[i], 0);
    OK(strobo_region_end("across"));
}

static void scopes(void) {
    const char* names[] = {"thread", "core", "socket", "system"};
    OK(strobo_set_events("cpu-clock"));
    for (int scope = STROBO_SCOPE_THREAD; scope <= STROBO_SCOPE_SYSTEM; scope++) {
        const int result = strobo_set_scope(scope);
        if (result == STROBO_ERROR_PERMISSION) OK(strobo_note(strobo_last_error()));
        if (result == STROBO_OK) REGION(names[scope], usleep(100000));
    }
}

static void sockets(void) {
    OK(strobo_set_events("energy,memory"));
    REGION("thread", );
    OK(strobo_set_scope(STROBO_SCOPE_SYSTEM));
    REGION("system", usleep(100000));
}

static void names(void) {
    REGION("=1+1, \"q\"\n\033[2J\xff größe", OK(strobo_note("a\tnote")));
    OK(strobo_print("names.txt"));
    OK(strobo_set_format(STROBO_FORMAT_CSV));
    OK(strobo_print("names.csv"));
}

DEFINE_BURNER(while_paused)

static void phases(void) {
    OK(strobo_note("mesh 64x64"));
    REGION("solve", hot_spot(0.3));
    REGION("output", other_work(0.15));
    OK(strobo_pause());
    REGION("quiet", while_paused(0.15));
    OK(strobo_resume());
}

static void killed(void) {
    ten_times(NULL);
    raise(SIGKILL);
}

static void many_calls(void) {
    for (int call = 0; call < 100000; call++) REGION("tiny", );
}

static void* churn(void* unused) {
    for (;;) {
        REGION("churn", );
        join_thread(start_thread(ten_times, NULL));
        OK(strobo_print("/dev/null"));
    }
    return unused;
}

static void exit_at_once(int number) { exit(number == SIGALRM ? 0 : 1); }

// Forks while other threads are inside the library. Each child exits from a signal handler, often inside it too.
static void storm(void) {
    for (int i = 0; i < 2; i++) start_thread(churn, NULL);
    signal(SIGALRM, exit_at_once);
    for (int i = 0; i < 40; i++) {
        const pid_t child = fork();
        if (child == 0) ualarm(3000, 0);
        while (child == 0) REGION("child", if (i % 2) OK(strobo_set_format(STROBO_FORMAT_TEXT)));
        expect_exit(child, 0);
    }
    exit(say_ok());
}

int main(int argc, char** argv) {
#define CASE(name) \
    if (strcmp(argv[1], #name) == 0) chosen = name;
    CHECK(argc == 2);
    void (*chosen)(void) = NULL;
    // clang-format off
    CASE(faults) CASE(threads) CASE(times) CASE(nesting) CASE(resets) CASE(misuse) CASE(too_many) CASE(forks)
    CASE(scopes) CASE(sockets) CASE(names) CASE(phases) CASE(killed) CASE(many_calls) CASE(storm)
    CHECK(chosen != NULL);
    // clang-format on
    touch_pages(1);
    chosen();
    // Printing would hand the figures to the collector, which must get them without it.
    if (getenv("STROBO_RUN") != NULL) return 0;
    OK(strobo_set_format(STROBO_FORMAT_JSON));
    OK(strobo_print("-"));
    return 0;
}
