#include <glob.h>
#include <stdio.h>
#include <unistd.h>

static double number_in(const char* path, const char* pattern) {
    double number = 0;
    FILE* file = fopen(path, "r");
    if (file == NULL) return 0;
    if (fscanf(file, pattern, &number) != 1) number = 0;
    fclose(file);
    return number;
}

// How long this process's threads have queued for a CPU, plus the time that the machine's host has taken.
double seconds_lost(void) {
    double seconds = number_in("/proc/stat", "cpu %*f %*f %*f %*f %*f %*f %*f %lf") / (double)sysconf(_SC_CLK_TCK);
    glob_t threads = {0};
    glob("/proc/self/task/*/schedstat", 0, NULL, &threads);
    for (size_t i = 0; i < threads.gl_pathc; i++) seconds += number_in(threads.gl_pathv[i], "%*f %lf") * 1e-9;
    globfree(&threads);
    return seconds;
}
