// Calls in which libc moves a stream's bytes by itself. The first argument names the scenario.
#define NO_BURNERS
#define _GNU_SOURCE
#include <argp.h>
#include <err.h>
#include <errno.h>
#include <error.h>
#include <mntent.h>
#include <pwd.h>
#include <stdio_ext.h>
#include <sys/eventfd.h>

#include "common.h"

static FILE* with_text(const char* name, const char* text) {
    FILE* file = fopen(name, "w+");
    CHECK(fputs(text, file) >= 0);
    return file;
}

static void measurable(void) {
    FILE* file = fopen("words", "w");
    for (int i = -1; i < 4999; i++) CHECK(putw(i, file) == 0);
    CHECK(putc('x', file) == 'x' && fclose(file) == 0);
    file = fopen("words", "r");
    for (int i = -1; i < 4999; i++) CHECK(getw(file) == i);
    CHECK(getw(file) == EOF && feof(file) && fclose(file) == 0);

    file = with_text("setvbuf", "123");
    CHECK(setvbuf(file, NULL, _IONBF, 0) == 0 && fputs("4567", file) >= 0);
    setbuf(with_text("setbuf", "12"), NULL);
    setbuffer(with_text("setbuffer", "1"), NULL, 0);
    file = fopen("lines", "w");
    setlinebuf(file);
    CHECK(fputs("1234", file) >= 0);
    file = with_text("dropped", "12");
    _flushlbf();
    __fpurge(file);
    with_text("all", "12345");
    CHECK(fcloseall() == 0);
}

static void entries(void) {
    FILE* file = with_text("users", "a:x:1:1::/:/bin/sh\n");
    rewind(file);
    const struct passwd* user = fgetpwent(file);
    CHECK(user != NULL);
    file = fopen("copy", "w");
    for (int i = 0; i < 500; i++) CHECK(putpwent(user, file) == 0);
    file = setmntent("mounts", "w");
    CHECK(fputs("123", file) >= 0 && endmntent(file) == 1);
}

static void complains(const char* how, int closes) {
    CHECK(fputs("123", stdout) >= 0);
    if (strcmp(how, "perror") != 0) CHECK(fputs("45", stderr) >= 0);
    if (strcmp(how, "error") == 0) error(0, 0, "%s", how);
    if (strcmp(how, "warn") == 0) warn("%s", how);
    if (strcmp(how, "psignal") == 0) psignal(SIGINT, how);
    if (strcmp(how, "perror") == 0) perror(how);
    if (strcmp(how, "getopt") == 0) CHECK(getopt(2, (char*[]){"name", "-x", NULL}, "") == '?');
    CHECK(fputs("6", stdout) >= 0);
    if (closes) CHECK(fclose(stdout) == 0 && fclose(stderr) == 0);
}

static void complains_to_another_stream(void) {
    CHECK((stderr = fopen("log", "w")) != NULL && setvbuf(stderr, NULL, _IONBF, 0) == 0 && fputs("45", stderr) >= 0);
    warnx("unseen");
}

/// The help is longer than stdout's buffer, and the parser exits after it.
static void prints_help(void) {
    static char text[10000];
    for (size_t i = 0; i + 1 < sizeof text; i++) text[i] = i % 8 == 0 ? ' ' : 'x';
    const struct argp parser = {.doc = text};
    FILE* file = fopen("help", "w");
    argp_help(&parser, file, ARGP_HELP_DOC, "name");
    CHECK(fclose(file) == 0);
    argp_parse(&parser, 2, (char*[]){"name", "--help", NULL}, 0, NULL, NULL);
}

static void counts_events(void) {
    const int counter = eventfd(0, EFD_NONBLOCK);
    eventfd_t sum = 0;
    CHECK(eventfd_write(counter, 1ULL << 40) == 0 && eventfd_write(counter, 2) == 0);
    CHECK(eventfd_read(counter, &sum) == 0 && sum == (1ULL << 40) + 2);
    CHECK(eventfd_read(counter, &sum) == -1 && errno == EAGAIN);
}

int main(int argc, char** argv) {
    CHECK(argc > 1);
    if (strcmp(argv[1], "measurable") == 0) {
        measurable();
    } else if (strcmp(argv[1], "entries") == 0) {
        entries();
    } else if (strcmp(argv[1], "reassigned") == 0) {
        complains_to_another_stream();
    } else if (strcmp(argv[1], "help") == 0) {
        prints_help();
    } else if (strcmp(argv[1], "events") == 0) {
        counts_events();
    } else {
        complains(argv[1], argc > 2);
    }
}
