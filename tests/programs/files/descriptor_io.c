// Known amounts of I/O on descriptors. The argument names the scenario.
#define _GNU_SOURCE
#include <aio.h>
#include <dirent.h>
#include <setjmp.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/uio.h>

#include "common.h"
#include "files/unseen_call.h"

static char data[65536];
static volatile size_t ten = 10;  // Unknown to the compiler, which then calls the _chk functions.

static int create(const char* name) {
    const int file = open(name, O_RDWR | O_CREAT | O_TRUNC, 0600);
    CHECK(file >= 0);
    return file;
}

static void put(int file, long bytes) { CHECK(write(file, data, bytes) == bytes); }

static void every_call(void) {
    const int out = create("out"), copy = create("copy");
    const struct iovec two[] = {{data, 4}, {data, 6}};
    put(out, 10);
    CHECK(writev(out, two, 2) == 10 && pwrite(out, data, 10, 20) == 10 && pwrite64(out, data, 10, 30) == 10);
    CHECK(pwritev(out, two, 2, 40) == 10 && pwritev64(out, two, 2, 50) == 10);
    CHECK(pwritev2(out, two, 2, 60, 0) == 10 && pwritev64v2(out, two, 2, 70, 0) == 10);
    CHECK(syscall(SYS_pwrite64, out, data, 10, 80) == 10);
    CHECK(fsync(out) == 0 && fdatasync(out) == 0 && sync_file_range(out, 0, 0, 0) == 0);

    CHECK(lseek(out, 0, SEEK_SET) == 0 && read(out, data, 10) == 10 && read(out, data, ten) == 10);
    CHECK(readv(out, two, 2) == 10 && pread(out, data, 10, 0) == 10 && pread(out, data, ten, 0) == 10);
    CHECK(pread64(out, data, 10, 0) == 10 && pread64(out, data, ten, 0) == 10);
    CHECK(preadv(out, two, 2, 0) == 10 && preadv64(out, two, 2, 0) == 10);
    CHECK(preadv2(out, two, 2, 0, 0) == 10 && preadv64v2(out, two, 2, 0, 0) == 10);
    CHECK(pread(out, data, 100, 85) == 5 && pread(out, data, 100, 90) == 0);
    CHECK(sendfile(copy, out, NULL, 7) == 7 && copy_file_range(out, NULL, copy, NULL, 8, 0) == 8);

    CHECK(write(99, data, 1) == -1 && errno == EBADF);
    errno = EDOM;
    put(create("errno"), 1);
    CHECK(errno == EDOM);

    struct aiocb request = {.aio_fildes = create("async"), .aio_buf = data, .aio_nbytes = 33};
    CHECK(aio_write(&request) == 0);
    while (aio_error(&request) == EINPROGRESS) usleep(100);
    CHECK(aio_return(&request) == 33);
}

// The number is taken again by a call that no wrapper of open sees.
static void reuse(int number, const char* name) {
    CHECK(unseen_call(SYS_openat, AT_FDCWD, (long)name, O_WRONLY | O_CREAT, 0600) == number);
    put(number, 1);
}

static void reused_numbers(void) {
    const int file = create("first");
    put(file, 1);
    CHECK(close(file) == 0);
    reuse(file, "after-close");
    CHECK(fclose(fdopen(file, "w")) == 0);
    reuse(file, "after-fclose");
    CHECK(syscall(SYS_close, file) == 0);
    reuse(file, "after-syscall");
    closefrom(file);
    reuse(file, "after-closefrom");
    CHECK(close_range(file, ~0U, 0) == 0 || close(file) == 0);
    DIR* folder = opendir(".");
    CHECK(dirfd(folder) == file && fsync(file) == 0 && closedir(folder) == 0);
    reuse(file, "after-closedir");
    CHECK(unseen_call(SYS_close, file, 0, 0, 0) == 0 && create("after-raw-close") == file);
    put(file, 1);
    CHECK(unseen_call(SYS_close, file, 0, 0, 0) == 0 && usleep(50000) == 0);
    reuse(file, "after-a-while");
    CHECK(dup2(create("after-dup2"), file) == file);
    put(file, 1);
    CHECK(dup3(create("after-dup3"), file, 0) == file);
    put(file, 1);
    CHECK(freopen("after-freopen", "w", fdopen(file, "w")) != NULL);
    put(file, 1);

    const int shared = create("duplicated");
    put(shared, 1), put(dup(shared), 2), put(fcntl(shared, F_DUPFD, 500), 4);
    const int removed = create("removed");
    CHECK(unlink("removed") == 0);
    put(removed, 1);
}

static void put_often(int file, int calls) {
    for (int i = 0; i < calls; i++) put(file, 1);
}

// More calls than get a check each.
static void burst_on(int file) { put_often(file, 10000); }

// The number comes to stand for that file, and no wrapper sees it.
static void swap(int number, const char* name) {
    const long other = unseen_call(SYS_openat, AT_FDCWD, (long)name, O_WRONLY | O_CREAT, 0600);
    CHECK(unseen_call(SYS_dup3, other, number, 0, 0) == number && unseen_call(SYS_close, other, 0, 0, 0) == 0);
}

static void swapped_slowly(void) {
    const int file = create("first");
    put(file, 1), swap(file, "between"), burst_on(file), swap(file, "first"), burst_on(file);
}

static void swapped_and_back(int calls_before, int calls_between) {
    const int file = create("first");
    put_often(file, calls_before), swap(file, "between"), put_often(file, calls_between), swap(file, "first");
    put(file, 1);
}

// The checks that a busy descriptor could use are left to a quiet one.
static void swapped_beside_burst(void) {
    const int busy = create("busy"), quiet = create("first");
    for (int round = 0; round < 30; round++) burst_on(busy);
    put(quiet, 1), burst_on(busy), swap(quiet, "between"), put(quiet, 1), swap(quiet, "first"), put(quiet, 1);
}

static void* wait_for_ever(void* unused) {
    pause();
    return unused;
}

static void renamed_in_burst(void) {
    const int file = create("draft");
    burst_on(file);
    CHECK(rename("draft", "renamed") == 0);
    put(file, 1);
    burst_on(file);
    CHECK(rename("renamed", "at-the-end") == 0);
    start_thread(wait_for_ever, NULL);
}

// `end` is what comes next for the descriptor.
static void swapped_in_burst(const char* end) {
    const int file = create("first");
    burst_on(file), swap(file, "between"), put(file, 1), swap(file, "last"), put(file, 1);
    if (strcmp(end, "use") == 0) usleep(50000), put(file, 1);
    if (strcmp(end, "close") == 0) CHECK(close(file) == 0);
    if (strcmp(end, "open") == 0) CHECK(unseen_call(SYS_close, file, 0, 0, 0) == 0 && create("last") == file);
}

static void children(void) {
    const int file = create("shared"), other = create("of-vfork");
    put(file, 1);
    pid_t child = fork();
    if (child == 0) {
        put(create("of-child"), 8), put(file, 2);
        CHECK(dup2(file, 1) == 1);
        execlp("printf", "printf", "four", NULL);
        _exit(1);
    }
    expect_exit(child, 0);
    // This child's descriptors are its own, though its memory is its parent's.
    child = vfork();
    if (child == 0) _exit(dup2(other, file) != file || write(file, data, 100) != 100);
    expect_exit(child, 0);
    put(file, 16);
}

static void* write_unseen(void* file) {
    for (int i = 0; i < 100; i++) CHECK(unseen_call(SYS_write, (long)file, (long)data, 1000, 0) == 1000);
    return NULL;
}

static void with_rest(int has_child) {
    const long file = create("seen");
    int ends[2], pair[2];
    CHECK(pipe(ends) == 0 && socketpair(AF_UNIX, SOCK_STREAM, 0, pair) == 0);
    put((int)file, 5000), put(ends[1], 300), put(pair[0], 20);
    CHECK(read(ends[0], data, 300) == 300);
    if (has_child) {
        CHECK(system("head -c 50000 /dev/zero >of-child") == 0);
        write_unseen((void*)file);
    } else {
        join_thread(start_thread(write_unseen, (void*)file));
    }
    hot_spot(0.1);  // The collector writes meanwhile.
}

static void many_files(int count) {
    for (int i = 0; i < count; i++) {
        char name[32];
        snprintf(name, sizeof name, "d%d", i % 3);
        mkdir(name, 0700);
        snprintf(name, sizeof name, "d%d/%d", i % 3, i);
        const int file = create(name);
        put(file, 3);
        CHECK(close(file) == 0 && unlink(name) == 0);
    }
}

static int of_handler;
static volatile long handled;
static void write_in_handler(int signal) {
    (void)signal;
    put(of_handler, 1);
    handled++;
}

static void interrupted(void) {
    const int file = create("of-main");
    of_handler = create("of-handler");
    signal(SIGALRM, write_in_handler);
    CHECK(setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL) == 0);
    for (int i = 0; i < 100000; i++) CHECK(pwrite(file, data, 2, 0) == 2);
    signal(SIGALRM, SIG_IGN);
    printf("%ld", handled);
}

static sigjmp_buf out_of_read;
static void jump_out(int signal) { siglongjmp(out_of_read, signal); }

static void jumps_out(void) {
    CHECK(mkfifo("fifo", 0600) == 0);
    const int fifo = open("fifo", O_RDWR);
    signal(SIGALRM, jump_out);
    if (sigsetjmp(out_of_read, 1) == 0) {
        ualarm(20000, 0);
        CHECK(read(fifo, data, 1) == 1);
    }
    hot_spot(0.3);
}

OWN_FRAME void small_writes(int file) {
    for (double end = cpu_now() + 0.4; cpu_now() < end;)
        for (int i = 0; i < 1000; i++) CHECK(pwrite(file, data, 17, 0) == 17);
}

OWN_FRAME void large_writes(int file) {
    for (int i = 0; i < 5; i++) put(file, sizeof data);
}

static void waits_for_fifo(void) {
    CHECK(mkfifo("fifo", 0600) == 0);
    const int fifo = open("fifo", O_RDWR);
    const pid_t child = fork();
    if (child == 0) _exit(usleep(400000) != 0 || write(fifo, "1\n", 2) != 2);
    int number = 0;
    CHECK(fscanf(fdopen(fifo, "r"), "%d", &number) == 1 && number == 1);
    expect_exit(child, 0);
}

int main(int argc, char** argv) {
    CHECK(argc > 1);
    const char* scenario = argv[1];
    if (strcmp(scenario, "every-call") == 0) every_call();
    if (strcmp(scenario, "reused") == 0) reused_numbers();
    if (strcmp(scenario, "swapped") == 0) argc > 2 ? swapped_in_burst(argv[2]) : swapped_slowly();
    if (strcmp(scenario, "swapped-and-back") == 0) swapped_and_back(atoi(argv[2]), atoi(argv[3]));
    if (strcmp(scenario, "swapped-beside-burst") == 0) swapped_beside_burst();
    if (strcmp(scenario, "renamed") == 0) renamed_in_burst();
    if (strcmp(scenario, "children") == 0) children();
    if (strcmp(scenario, "rest") == 0) with_rest(argc > 2);
    if (strcmp(scenario, "many") == 0) many_files(atoi(argv[2]));
    if (strcmp(scenario, "interrupted") == 0) interrupted();
    if (strcmp(scenario, "jumps-out") == 0) jumps_out();
    if (strcmp(scenario, "waits") == 0) waits_for_fifo();
    if (strcmp(scenario, "two-callers") == 0) large_writes(create("large")), small_writes(create("small"));
    if (strcmp(scenario, "killed") == 0) large_writes(create("large")), hot_spot(0.2), raise(SIGKILL);
    for (int i = 2; strcmp(scenario, "named") == 0 && i < argc; i++) put(create(argv[i]), i);
}
