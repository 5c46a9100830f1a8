#pragma once
// What a cost is about, besides its stack: a file, a size of message, or the ranks that a message went to.

#include <cstdint>
#include <string>

namespace strobo::profile {

using LabelId = uint16_t;  ///< Indexes Profile::labels. 0 is no label.

struct Label {
    /// Archives store these numbers, and up to `peer` they are those of format::LabelKind.
    enum class Kind : uint8_t { none, file, message_size, peer, single, beside_faults, by_next_sample };

    /// A file's number, where the calls that are counted are only a lower bound, or the bytes too. Otherwise it is 0.
    static constexpr uint32_t kCallsUnknown = 1, kBytesUnknown = 2;
    /// No cost has a label with this number. That there is one says that calls were mixed up with another file's.
    static constexpr uint32_t kMixedUp = 3;

    Kind kind = Kind::none;
    uint32_t number = 0;  ///< The class of sizes, or the group of ranks.
    std::string name;     ///< The file's path.
};

/// The event that every run counts, and that two kinds of label are about.
constexpr char kPageFaults[] = "page-faults";

}  // namespace strobo::profile
