#pragma once

#include "offline/read/name/frame_namer.h"
#include "offline/read/part.h"
#include "offline/read/weigh/event_costs.h"

namespace strobo::read {

/// Names one recording after another and adds it to a part.
class ProcessAdder {
public:
    ProcessAdder(Part& part, symbols::Binaries& binaries);

    void add(records::Recordings recordings, const std::filesystem::path& file);

private:
    void add_recording(records::Recording recording, const std::filesystem::path& file);
    void add_remarks(const records::Recording& recording);
    void add_process(const records::Recording& recording, const std::filesystem::path& file);
    void add_regions(const records::Recording& recording);
    void add_region_totals(const records::Recording& recording, size_t first_thread);
    void add_thread(const records::RecordedThread& recorded, bool process_ended);
    void add_event(size_t column, EventEvidence evidence, profile::Thread& thread);
    profile::Cost cost_of(const records::Entry& entry, call_tree::CallTree::Path callers, profile::MetricId metric);

    Part& part_;
    profile::Builder builder_;
    call_tree::CallTree tree_;
    FrameNamer namer_;

    // These translate the current process's numbers.
    std::vector<call_tree::CallTree::Path> paths_;
    std::vector<profile::MetricId> metrics_;
    std::map<uint32_t, uint16_t> regions_;
};

}  // namespace strobo::read
