#pragma once

#include "offline/call_tree/call_tree.h"
#include "offline/read/name/python_sites.h"
#include "offline/records/recording.h"
#include "offline/symbols/binary.h"
#include "offline/symbols/jit_map.h"

namespace strobo::read {

/// Turns the frames of one process after another into the calls of a call tree. It remembers each binary's addresses,
/// so that the threads of a reader seldom meet at a binary's lock.
class FrameNamer {
public:
    FrameNamer(call_tree::CallTree& tree, symbols::Binaries& binaries) : tree_(tree), binaries_(binaries) {}

    /// Makes `call_of` speak of this process, which must last until the next.
    void begin_process(const records::Recording& recording);
    call_tree::CallTree::CallId call_of(format::Frame frame);
    /// Null for the collector's code, and for a frame that is in no file.
    [[nodiscard]] symbols::Binary* binary_of(format::Frame frame) const {
        return frame.module() < modules_.size() ? modules_[frame.module()].binary : nullptr;
    }
    /// Whether the process's program is written in Go, whose runtime ends it without libc.
    bool runs_go();

private:
    using CallsByOffset = std::unordered_map<uint64_t, call_tree::CallTree::CallId>;
    struct Mapped {
        symbols::Binary* binary = nullptr;
        CallsByOffset* calls = nullptr;
        bool collector = false;
    };

    void name_new_binaries(const records::Recording& recording);
    call_tree::CallTree::CallId generated_code_at(uint64_t address);
    call_tree::CallTree::CallId python_call_at(format::Frame frame);

    call_tree::CallTree& tree_;
    symbols::Binaries& binaries_;
    std::unordered_map<const symbols::Binary*, CallsByOffset> known_;
    std::unordered_map<const symbols::Binary*, bool> is_go_;
    std::set<symbols::Site> generated_sites_;
    std::vector<Mapped> modules_;  ///< The process's, by id.
    std::optional<symbols::JitMap> jit_map_, jit_symbols_;
    PythonSites python_sites_;
    const records::Python* python_ = nullptr;
    CallsByOffset python_calls_;  ///< The process's.
};

}  // namespace strobo::read
