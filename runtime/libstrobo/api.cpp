// The functions of strobo.h. No exception, errno or cancellation gets past them.

#include <pthread.h>

#include <cmath>
#include <cstdio>
#include <cstdlib>

#include "runtime/libstrobo/failure.h"
#include "runtime/libstrobo/process_regions.h"

namespace strobo::regions {
namespace {

struct ThreadState {
    ThreadRegions* regions;
    strobo_scope scope;
    bool in_slow_call;
    char last_error[1024];
};

thread_local ThreadState this_thread;
pthread_key_t thread_end_key;
bool has_thread_end_key = false;

/// Never destroyed: exit handlers and other threads may still be counting.
ProcessRegions& process();

int fail(strobo_error code, const char* text) noexcept {
    std::snprintf(this_thread.last_error, sizeof this_thread.last_error, "%s", text);
    return code;
}

strobo_error code_of(const events::EventError& error) noexcept {
    using Kind = events::EventError::Kind;
    if (error.kind() == Kind::malformed) return STROBO_ERROR_ARGUMENT;
    if (error.kind() == Kind::unknown) return STROBO_ERROR_UNKNOWN_EVENT;
    return error.kind() == Kind::forbidden ? STROBO_ERROR_PERMISSION : STROBO_ERROR_NOT_COUNTED;
}

template <class Work>
int result_of(const Work& work) noexcept {
    try {
        work();
        return STROBO_OK;
    } catch (const Failure& failure) {
        return fail(failure.code, failure.what());
    } catch (const events::EventError& error) {
        return fail(code_of(error), error.what());
    } catch (const std::bad_alloc&) {
        return fail(STROBO_ERROR_MEMORY, "out of memory");
    } catch (const std::exception& error) {
        return fail(STROBO_ERROR_NOT_COUNTED, error.what());
    }
}

/// For everything but the usual begin and end. What it costs is left out of the thread's open regions' counts.
template <class Work>
[[gnu::noinline]] int guarded(const Work& work) noexcept {
    const int saved_errno = errno;
    int cancel_state = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    ThreadRegions* const regions = this_thread.regions;
    if (regions != nullptr) regions->begin_own_work();
    this_thread.in_slow_call = true;
    const int result = result_of(work);
    this_thread.in_slow_call = false;
    if (regions != nullptr) regions->end_own_work();
    pthread_setcancelstate(cancel_state, nullptr);
    errno = saved_errno;
    return result;
}

template <class Work>
int locked(const Work& work) noexcept {
    return guarded([&] {
        ProcessRegions& all = process();
        const std::scoped_lock lock(all.lock);
        work(all);
    });
}

void on_thread_end(void* regions) {
    this_thread.regions = nullptr;
    locked([&](ProcessRegions& all) { all.end_thread(*static_cast<ThreadRegions*>(regions)); });
}

void on_process_end() {
    // A signal handler that calls exit may have interrupted this thread while it held the lock.
    if (!this_thread.in_slow_call) locked([](ProcessRegions& all) { all.store_all(); });
}

void after_fork_in_child() {
    ThreadRegions* const survivor = std::exchange(this_thread.regions, nullptr);
    process().lock.unlock();
    const int result = locked([&](ProcessRegions& all) { all.restart_after_fork(survivor); });
    if (result == STROBO_OK) this_thread.regions = survivor;
}

ProcessRegions& process() {
    static ProcessRegions* const all = [] {
        auto* made = new ProcessRegions;
        has_thread_end_key = pthread_key_create(&thread_end_key, on_thread_end) == 0;
        pthread_atfork([] { process().lock.lock(); }, [] { process().lock.unlock(); }, after_fork_in_child);
        std::atexit(on_process_end);
        return made;
    }();
    return *all;
}

void require_text(const char* text, const char* what, size_t longest = SIZE_MAX - 1) {
    if (text == nullptr || *text == '\0') throw Failure(STROBO_ERROR_ARGUMENT, std::string(what) + " is null or empty");
    if (strnlen(text, longest + 1) <= longest) return;
    throw Failure(STROBO_ERROR_ARGUMENT, std::string(what) + " can have " + std::to_string(longest) + " bytes at most");
}

void require_name(const char* name) { require_text(name, "a region's name", ProcessRegions::kLongestName); }

void require(bool condition, const char* complaint) {
    if (!condition) throw Failure(STROBO_ERROR_ARGUMENT, complaint);
}

int begin_new_region(const char* name) noexcept {
    Frame* frame = nullptr;
    const int result = locked([&](ProcessRegions& all) {
        require_name(name);
        if (this_thread.regions == nullptr) {
            this_thread.regions = &all.add_thread();
            if (has_thread_end_key) pthread_setspecific(thread_end_key, this_thread.regions);
        }
        frame = &all.add_frame(*this_thread.regions, name, this_thread.scope);
    });
    if (frame != nullptr) this_thread.regions->begin(*frame);
    return result;
}

int refuse_end(const char* name) noexcept {
    return locked([&](ProcessRegions& all) {
        require_name(name);
        all.count_unmatched_end();
        const Region* open = this_thread.regions != nullptr ? this_thread.regions->innermost() : nullptr;
        throw Failure(STROBO_ERROR_UNMATCHED_END,
                      std::string("can't end '") + name + "': " +
                          (open != nullptr ? "end '" + open->name + "' first" : "this thread has no open region"));
    });
}

int write_out(const char* path, bool append) noexcept {
    return guarded([&] {
        require(path == nullptr || *path != '\0', "the path is empty");
        std::unique_lock lock(process().lock);
        const Results results = process().results();
        const strobo_format format = process().format;
        process().store_all();
        lock.unlock();
        write_results(results, format, path, append);
    });
}

int set_paused(int paused) noexcept {
    if (const strobo_collector_hooks* hooks = strobo_collector_hooks_v1())
        return guarded([&] { hooks->set_paused(paused); });
    return STROBO_OK;
}

}  // namespace
}  // namespace strobo::regions

using namespace strobo::regions;

// Weak, or the compiler could assume that nothing replaces it.
[[gnu::weak]] const strobo_collector_hooks* strobo_collector_hooks_v1() { return nullptr; }

int strobo_region_begin(const char* name) {
    const ThreadState& state = this_thread;
    ThreadRegions* const regions = state.regions;
    Frame* const frame = regions != nullptr && name != nullptr ? regions->find(name, state.scope) : nullptr;
    if (frame == nullptr) return begin_new_region(name);
    regions->begin(*frame);
    return STROBO_OK;
}

int strobo_region_end(const char* name) {
    ThreadRegions* const regions = this_thread.regions;
    if (regions == nullptr || name == nullptr || !regions->end(name)) return refuse_end(name);
    if (regions->store_is_due()) {
        locked([&](ProcessRegions& /*all*/) { regions->store(); });
        regions->note_store();
    }
    return STROBO_OK;
}

int strobo_region_read(const char* name, strobo_counts* counts) {
    return locked([&](ProcessRegions& all) {
        require_name(name);
        require(counts != nullptr, "the place for the counts is null");
        const Totals totals = all.totals_of(name);
        *counts = {totals.calls, static_cast<double>(totals.wall_ns) * 1e-9, static_cast<double>(totals.cpu_ns) * 1e-9};
        for (const std::optional<double>& count : totals.events) {
            const int64_t index = counts->event_count++;
            counts->events[index] = {all.wanted()[index].event.name.c_str(), count ? std::llround(*count) : -1};
        }
    });
}

int strobo_region_count(const char* name, const char* event, int64_t* count) {
    return locked([&](ProcessRegions& all) {
        require(count != nullptr, "the place for the count is null");
        *count = -1;
        require_name(name);
        require_text(event, "the event's name");
        *count = all.count_of(name, event);
    });
}

int strobo_region_reset(const char* name) {
    return locked([&](ProcessRegions& all) { all.reset(name); });
}

int strobo_set_events(const char* events) {
    return locked([&](ProcessRegions& all) {
        require_text(events, "the event list");
        all.choose_events(events);
    });
}

int strobo_set_scope(int scope) {
    return locked([&](ProcessRegions& all) {
        require(scope >= STROBO_SCOPE_THREAD && scope <= STROBO_SCOPE_SYSTEM, "the scope is no STROBO_SCOPE_ value");
        if (scope != STROBO_SCOPE_THREAD) all.require_node_counters();
        this_thread.scope = static_cast<strobo_scope>(scope);
    });
}

int strobo_set_format(int format) {
    return locked([&](ProcessRegions& all) {
        require(format >= STROBO_FORMAT_TEXT && format <= STROBO_FORMAT_CSV, "the format is no STROBO_FORMAT_ value");
        all.format = static_cast<strobo_format>(format);
    });
}

int strobo_print(const char* path) { return write_out(path, false); }
int strobo_append(const char* path) { return write_out(path, true); }
int strobo_pause() { return set_paused(1); }
int strobo_resume() { return set_paused(0); }

int strobo_note(const char* text) {
    return locked([&](ProcessRegions& all) {
        require_text(text, "a note", ProcessRegions::kLongestNote);
        all.add_note(text);
    });
}

const char* strobo_strerror(int code) {
#define STROBO_DESCRIBE(name, value, description) \
    if (code == (value)) return description;
    STROBO_ERRORS(STROBO_DESCRIBE)
#undef STROBO_DESCRIBE
    return "not an error code of strobo's";
}

const char* strobo_last_error() { return this_thread.last_error; }
