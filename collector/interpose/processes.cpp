// fork and exit reach us through their handlers. These are the ways round those.

#include <alloca.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <cerrno>
#include <cstdarg>
#include <cstdio>

#include "collector/interpose/next_symbol.h"
#include "collector/limits/own_threads_away.h"
#include "collector/sampling/hand_over.h"
#include "collector/sampling/process_end.h"
#include "collector/sampling/process_start.h"
#include "collector/sampling/thread_life.h"
#include "collector/sampling/wait_scope.h"
#include "collector/signals/actions.h"
#include "collector/store/program_records.h"
#include "collector/system/environment.h"
#include "runtime/safe/settings/words.h"

namespace strobo::collector {
namespace {

using Strings = char* const*;

/// What the profile keeps of a program that is about to start, so that a report can name it if it is never seen.
struct NextProgram {
    const char* name;
    Strings environment;
};
constexpr char kProgramOfDescriptor[] = "a program given by descriptor";

template <typename Exec, typename... Arguments>
int replace_program(NextProgram program, Exec exec, Arguments... arguments) noexcept {
    // A forked child would otherwise leave it to the next program to tell of the process.
    if (!is_confined && this_process.is_caller() &&
        (program.environment == nullptr ||
         settings::variable(const_cast<char**>(program.environment), "LD_PRELOAD").empty()))
        want_writer_for_records();
    ExecHandOver hand_over(program.environment);
    if (hand_over.leaves_run()) {
        run_aside([] { record_note("a 'strobo run' within this one has its program in a profile of its own", false); });
    }
    const bool is_expected = !is_confined && !hand_over.leaves_run();
    const FinishedUnlessItFails finished(format::Ending::exec,
                                         {program.name, is_expected ? strnlen(program.name, PATH_MAX) : 0});
    const InheritableSignalState inheritable;
    hand_over.write();
    return exec(arguments...);
}

/// Shells try each folder of PATH in turn, and finishing the profile for every try would be slow.
template <typename Exec, typename... Arguments>
int replace_program_by_path(NextProgram program, Exec exec, Arguments... arguments) noexcept {
    const long found = is_confined ? 0 : raw_call(SYS_faccessat, AT_FDCWD, program.name, F_OK);
    if (found != -ENOENT && found != -EFAULT) return replace_program(program, exec, program.name, arguments...);
    errno = static_cast<int>(-found);
    return -1;
}

/// As daemon(3) does it, with its errors.
int attach_to_null_device() noexcept {
    const int null = open("/dev/null", O_RDWR);
    if (null < 0) return -1;
    if (struct stat status{};
        raw_call(SYS_fstat, null, &status) != 0 || !S_ISCHR(status.st_mode) || status.st_rdev != makedev(1, 3)) {
        close(null);
        errno = ENODEV;
        return -1;
    }
    for (const int standard : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) dup2(null, standard);
    if (null > STDERR_FILENO) close(null);
    return 0;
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
    finish_for_exit(status);
    next__exit()(status);
}

STROBO_WRAP(void, _Exit, int status) {
    finish_for_exit(status);
    next__Exit()(status);
}

// libc's own ends the parent by an inner call of _exit, which no wrapper sees.
STROBO_EXPORT(int, daemon, int keeps_folder, int keeps_files) {
    const pid_t child = wrap_fork();
    if (child > 0) wrap__exit(0);
    if (child < 0 || setsid() < 0) return -1;
    if (keeps_folder == 0) raw_call(SYS_chdir, "/");
    return keeps_files != 0 ? 0 : attach_to_null_device();
}

STROBO_WRAP(int, execve, const char* path, Strings arguments, Strings environment) {
    return with_confinement_mark(environment, [&](Strings marked) {
        return replace_program_by_path({path, marked}, next_execve(), arguments, marked);
    });
}

STROBO_WRAP(int, execv, const char* path, Strings arguments) {
    return replace_program_by_path({path, environ}, next_execv(), arguments);
}

STROBO_WRAP(int, execvp, const char* name, Strings arguments) {
    return replace_program({name, environ}, next_execvp(), name, arguments);
}

STROBO_WRAP(int, execvpe, const char* name, Strings arguments, Strings environment) {
    return with_confinement_mark(environment, [&](Strings marked) {
        return replace_program({name, marked}, next_execvpe(), name, arguments, marked);
    });
}

STROBO_WRAP(int, fexecve, int file, Strings arguments, Strings environment) {
    return with_confinement_mark(environment, [&](Strings marked) {
        return replace_program({kProgramOfDescriptor, marked}, next_fexecve(), file, arguments, marked);
    });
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
        return replace_program({kProgramOfDescriptor, marked}, next_execveat(), folder, path, arguments, marked, flags);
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
    const WaitScope wait(next_system(), WaitKind::child);
    const InheritableSignalState inheritable;
    return next_system()(command);
}

STROBO_WRAP(FILE*, popen, const char* command, const char* mode) {
    const InheritableSignalState inheritable;
    return next_popen()(command, mode);
}

}  // namespace strobo::collector
