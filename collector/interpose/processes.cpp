// fork and exit reach us through their handlers. These are the ways round those.

#include <alloca.h>
#include <fcntl.h>
#include <spawn.h>
#include <unistd.h>

#include <cerrno>
#include <cstdarg>
#include <cstdio>

#include "collector/interpose/next_symbol.h"
#include "collector/limits/own_threads_away.h"
#include "collector/sampling/process_end.h"
#include "collector/sampling/process_start.h"
#include "collector/sampling/thread_life.h"
#include "collector/sampling/wait_scope.h"
#include "collector/signals/actions.h"
#include "collector/system/environment.h"

namespace strobo::collector {
namespace {

using Strings = char* const*;

template <typename Exec, typename... Arguments>
int replace_program(Exec exec, Arguments... arguments) noexcept {
    const FinishedUnlessItFails finished(format::Ending::exec);
    const InheritableSignalState inheritable;
    return exec(arguments...);
}

/// Shells try each folder of PATH in turn, and finishing the profile for every try would be slow.
template <typename Exec, typename... Arguments>
int replace_program_by_path(Exec exec, const char* path, Arguments... arguments) noexcept {
    if (is_confined || raw_call(SYS_faccessat, AT_FDCWD, path, F_OK) != -ENOENT)
        return replace_program(exec, path, arguments...);
    errno = ENOENT;
    return -1;
}

/// Calls `exec` with execl's arguments as a vector, and with `rest` just past them.
template <typename Exec>
int with_listed_arguments(const char* first, va_list& rest, Exec exec) noexcept {
    va_list counted;
    va_copy(counted, rest);
    size_t count = 0;
    for (const char* next = first; next != nullptr; next = va_arg(counted, const char*)) ++count;
    va_end(counted);
    auto* vector = static_cast<const char**>(alloca((count + 1) * sizeof first));
    vector[0] = first;
    for (size_t i = 1; i <= count; ++i) vector[i] = va_arg(rest, const char*);
    return exec(const_cast<Strings>(vector));
}

long spawn(long (*next)(long, long, long, long, long, long), long child, long path, long actions, long attributes,
           long arguments, long environment) {
    const InheritableSignalState inheritable;
    return with_confinement_mark(pointer_to<char* const>(environment), [&](Strings marked) {
        const auto start = [&] {
            return static_cast<int>(next(child, path, actions, attributes, arguments, reinterpret_cast<long>(marked)));
        };
        return start_task(start, [](int error) { return error == EAGAIN; });
    });
}

}  // namespace

STROBO_WRAP(pid_t, fork, void) {
    // Runtimes such as Python's count their threads at a fork, and warn if they have more than one.
    if (writer_is_idle() && started_threads_alive == 0 && this_process.is_recording()) {
        const WriterHold hold;
        return next_fork()();
    }
    return start_task(next_fork(), [](pid_t child) { return child < 0 && errno == EAGAIN; });
}

STROBO_WRAP(void, _exit, int status) {
    finish_for_exit();
    next__exit()(status);
}

STROBO_WRAP(void, _Exit, int status) {
    finish_for_exit();
    next__Exit()(status);
}

STROBO_WRAP(int, execve, const char* path, Strings arguments, Strings environment) {
    return with_confinement_mark(
        environment, [&](Strings marked) { return replace_program_by_path(next_execve(), path, arguments, marked); });
}

STROBO_WRAP(int, execv, const char* path, Strings arguments) {
    return replace_program_by_path(next_execv(), path, arguments);
}

STROBO_WRAP(int, execvp, const char* name, Strings arguments) {
    return replace_program(next_execvp(), name, arguments);
}

STROBO_WRAP(int, execvpe, const char* name, Strings arguments, Strings environment) {
    return with_confinement_mark(
        environment, [&](Strings marked) { return replace_program(next_execvpe(), name, arguments, marked); });
}

STROBO_WRAP(int, fexecve, int file, Strings arguments, Strings environment) {
    return with_confinement_mark(
        environment, [&](Strings marked) { return replace_program(next_fexecve(), file, arguments, marked); });
}

#define STROBO_EXEC_LIST(name, call)                                                               \
    STROBO_EXPORT(int, name, const char* path, const char* first, ...) {                           \
        va_list rest;                                                                              \
        va_start(rest, first);                                                                     \
        const int result = with_listed_arguments(first, rest, [&](Strings list) { return call; }); \
        va_end(rest);                                                                              \
        return result;                                                                             \
    }

STROBO_EXEC_LIST(execl, wrap_execv(path, list))
STROBO_EXEC_LIST(execlp, wrap_execvp(path, list))
STROBO_EXEC_LIST(execle, wrap_execve(path, list, va_arg(rest, Strings)))

// A name that libc lacks is not exported: a program that looks it up would take it for the real thing.
#if __GLIBC_PREREQ(2, 34)
STROBO_WRAP(int, execveat, int folder, const char* path, Strings arguments, Strings environment, int flags) {
    return with_confinement_mark(environment, [&](Strings marked) {
        return replace_program(next_execveat(), folder, path, arguments, marked, flags);
    });
}

STROBO_WRAP(pid_t, _Fork, void) {
    prepare_thread_for_fork();
    const pid_t child = next__Fork()();
    if (child == 0) restart_after_fork();
    return child;
}
#endif

STROBO_WRAP_BOTH_VERSIONS(posix_spawn, "GLIBC_2.15", spawn)
STROBO_WRAP_BOTH_VERSIONS(posix_spawnp, "GLIBC_2.15", spawn)

STROBO_WRAP(int, system, const char* command) {
    const WaitScope wait(next_system());
    const InheritableSignalState inheritable;
    return next_system()(command);
}

STROBO_WRAP(FILE*, popen, const char* command, const char* mode) {
    const InheritableSignalState inheritable;
    return next_popen()(command, mode);
}

}  // namespace strobo::collector
