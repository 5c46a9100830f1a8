#pragma once

#include "offline/read/code/loaded_spins.h"
#include "offline/read/code/outlines.h"
#include "offline/read/name/activities.h"
#include "offline/read/name/amounts.h"
#include "offline/read/name/frame_namer.h"
#include "offline/read/name/unnamed_time.h"
#include "offline/read/part.h"
#include "offline/read/reduce/sums.h"
#include "offline/read/reduce/survey.h"
#include "offline/read/weigh/event_costs.h"

namespace strobo::read {

/// A process with more distinct stacks has its rarest folded. Every outer part of a stack counts as one.
constexpr size_t kMostStacks = 200'000;
/// The limit for each further process, once the earlier ones of a part have kMostStacks between them.
constexpr size_t kMostFurtherStacks = 20'000;

/// Takes one recording after another, reduces and names it, and adds it to a part.
class ProcessAdder : public records::RecordingSink {
public:
    ProcessAdder(Part& part, symbols::Binaries& binaries, LoadedSpins& loaded_spins, Needs needs = {},
                 Survey survey = {}, Stash stash = {});

    void add_file(const std::filesystem::path& file);
    /// `read` gives this object the file's recordings.
    void add_file(const std::filesystem::path& file, const std::function<records::FileFaults()>& read);

    void take(records::Recording recording) override;
    [[nodiscard]] bool sums_will_do(const records::Header& header) const override;
    [[nodiscard]] bool needs_slices(const records::Recording& summed) const override;
    [[nodiscard]] size_t most_stacks() const override;
    records::FrameRoles frame_roles(const records::Recording& recording) override;

private:
    void add_process(const records::Recording& recording);
    void add_thread(const records::RecordedThread& recorded, bool process_ended);
    void mark_faulting_samples(records::Recording& recording) const;
    void doubt_hidden_pace(const records::Recording& recording, size_t first_thread);
    bool is_on_straight_path_in_mpi(const records::Recording& recording, const records::Entry& entry);
    void add_last_places(const records::Recording& recording, size_t first_thread);
    void reduce_entries(records::Recording& recording, size_t first_thread);
    void add_costs(const records::RecordedThread& recorded, bool process_ended, profile::Thread& thread);
    void add_amount(const records::Entry& entry, profile::Thread& thread);
    void add_event(size_t column, EventEvidence evidence, profile::Thread& thread);
    profile::Cost cost_of(const records::Entry& entry, call_tree::CallTree::Path callers, profile::MetricId metric);
    void add_regions(const records::Recording& recording);
    void add_region_totals(const records::Recording& recording, size_t first_thread);
    void add_remainder(const records::Recording& recording, size_t first_thread);
    void drop_unneeded_costs(size_t first_thread);

    Part& part_;
    const Needs needs_;
    const Survey survey_;
    const Stash stash_;
    profile::Builder builder_;
    call_tree::CallTree tree_;
    FrameNamer namer_;
    LoadedSpins& loaded_spins_;
    StackTraits traits_;
    Outlines outlines_;
    std::optional<ActivityRules> activities_;

    std::filesystem::path file_;
    UnnamedTime unnamed_;

    // These translate the current process's numbers.
    std::vector<call_tree::CallTree::Path> paths_;
    std::vector<profile::MetricId> metrics_;
    std::map<uint32_t, uint16_t> regions_;
    std::optional<ProcessAmounts> amounts_;
};

}  // namespace strobo::read
