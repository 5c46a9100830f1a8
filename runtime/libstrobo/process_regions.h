#pragma once
// What a process's threads share. Every method needs `lock` held.

#include <list>
#include <memory>
#include <mutex>

#include "runtime/libstrobo/results.h"
#include "runtime/libstrobo/thread_regions.h"

namespace strobo::regions {

class ProcessRegions {
public:
    static constexpr size_t kMostRegions = 10'000;
    static constexpr size_t kMostNotes = 10'000;
    static constexpr size_t kLongestName = 255;
    static constexpr size_t kLongestNote = 4096;

    std::mutex lock;
    strobo_format format = STROBO_FORMAT_TEXT;

    void choose_events(const char* list);
    /// Throws unless something can be counted on whole CPUs.
    void require_node_counters();

    /// Opens the calling thread's counters. From then on, the events are settled.
    ThreadRegions& add_thread();
    void end_thread(ThreadRegions& thread);
    Frame& add_frame(ThreadRegions& thread, const char* name, strobo_scope scope);
    /// In a forked child. `survivor` is the forking thread's, if it has any.
    void restart_after_fork(ThreadRegions* survivor);

    /// Every region of that name, on every thread.
    Totals totals_of(const char* name);
    int64_t count_of(const char* name, const char* event);
    void reset(const char* name);
    void add_note(const char* text);
    void count_unmatched_end() { unmatched_ends_++; }
    void store_all();
    Results results();

    const std::vector<exact::Wanted>& wanted();
    [[nodiscard]] const strobo_collector_hooks* hooks() const { return hooks_; }

private:
    const NodeCounters& node_counters();
    std::vector<Totals> totals_by_region();
    void require_region(const char* name) const;
    [[nodiscard]] std::string problem_of(size_t event, strobo_scope scope) const;

    const strobo_collector_hooks* hooks_ = strobo_collector_hooks_v1();
    std::vector<exact::Wanted> wanted_;
    bool chosen_by_user_ = false;
    bool chosen_by_program_ = false;
    bool begun_ = false;
    std::string setup_problem_;
    Problems thread_problems_;  ///< For each event, the first problem that any thread had with it.
    std::unique_ptr<NodeCounters> node_;
    std::deque<Region> regions_;
    std::map<std::tuple<const Region*, strobo_scope, std::string>, Region*> by_place_;
    std::list<ThreadRegions> threads_;
    std::vector<std::string> notes_;
    int64_t unmatched_ends_ = 0;
};

}  // namespace strobo::regions
