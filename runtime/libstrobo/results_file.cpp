#include <sys/file.h>
#include <sys/stat.h>

#include <csignal>
#include <cstdio>
#include <cstring>
#include <memory>

#include "runtime/libstrobo/failure.h"
#include "runtime/libstrobo/results.h"

namespace strobo::regions {
namespace {

/// A closed pipe or a file-size limit gives the caller an error code instead of a fatal signal.
class WriteSignalsHeld {
public:
    WriteSignalsHeld() {
        sigemptyset(&held_);
        for (const int signal : {SIGPIPE, SIGXFSZ}) sigaddset(&held_, signal);
        pthread_sigmask(SIG_BLOCK, &held_, &before_);
        sigset_t pending;
        sigpending(&pending);
        for (const int signal : {SIGPIPE, SIGXFSZ}) {
            if (sigismember(&pending, signal) == 1) sigdelset(&held_, signal);
        }
    }
    ~WriteSignalsHeld() {
        const timespec at_once{};
        while (sigtimedwait(&held_, nullptr, &at_once) > 0) {
        }
        pthread_sigmask(SIG_SETMASK, &before_, nullptr);
    }
    WriteSignalsHeld(const WriteSignalsHeld&) = delete;
    WriteSignalsHeld& operator=(const WriteSignalsHeld&) = delete;

private:
    sigset_t held_{}, before_{};
};

[[noreturn]] void refuse_file(const std::string& name) {
    const int error = errno;
    throw Failure(STROBO_ERROR_FILE, "can't write '" + name + "': " + std::strerror(error));
}

void put_text(std::FILE* stream, const std::string& text, const std::string& name) {
    if (std::fwrite(text.data(), 1, text.size(), stream) != text.size() || std::fflush(stream) != 0) refuse_file(name);
}

}  // namespace

void write_results(const Results& results, strobo_format format, const char* path, bool append) {
    const WriteSignalsHeld held;
    if (path == nullptr) return put_text(stderr, format_results(results, format, true), "stderr");
    if (std::strcmp(path, "-") == 0) return put_text(stdout, format_results(results, format, true), "stdout");

    std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path, append ? "ae" : "we"), std::fclose);
    if (!file) refuse_file(path);
    // One write keeps processes apart on a local disk. NFS needs the lock, and so do the headings of CSV.
    std::setvbuf(file.get(), nullptr, _IONBF, 0);
    const int descriptor = fileno(file.get());
    while (append && flock(descriptor, LOCK_EX) != 0 && errno == EINTR) {
    }
    struct stat status {};
    fstat(descriptor, &status);
    put_text(file.get(), format_results(results, format, status.st_size == 0), path);
    // Closing would leave the lock with a child that another thread has just forked.
    flock(descriptor, LOCK_UN);
    if (std::fclose(file.release()) != 0) refuse_file(path);
}

}  // namespace strobo::regions
