#include "offline/analysis/formatting.h"

#include <algorithm>

#include "offline/analysis/amounts.h"

namespace strobo::analysis {
namespace {

using profile::CodeKind;

bool formats_for_any_target(std::string_view name) {
    constexpr std::string_view kStarts[] = {"_gfortran_st_write",      "_gfortran_st_read",
                                            "_gfortran_transfer_",     "std::num_",
                                            "std::ostream::_M_insert", "std::istream::_M_extract"};
    return std::ranges::any_of(kStarts, [&](std::string_view start) { return name.starts_with(start); });
}

/// By node: whether the user's code entered one of those functions, and it has not gone on to a system call.
std::vector<bool> formatting_nodes(const profile::Profile& profile) {
    enum class Use : uint8_t { other, formatting, io };
    std::vector<Use> uses(profile.nodes.size());
    std::vector<bool> formats(uses.size());
    for (profile::NodeId node = profile::Node::kFirst; node < uses.size(); ++node) {
        const profile::Function& function = profile.function_at(node);
        Use& use = uses[node] = uses[profile.nodes[node].parent];
        if (function.kind == CodeKind::own || function.kind == CodeKind::interpreter) {
            use = Use::other;
        } else if (function.kind == CodeKind::io && use == Use::other) {
            use = formats_for_any_target(function.name) ? Use::formatting : Use::io;
        } else if (function.kind == CodeKind::io && (function.name == "write" || function.name == "read")) {
            use = Use::io;
        }
        formats[node] = use == Use::formatting;
    }
    return formats;
}

}  // namespace

void tell_formatting_from_io(profile::Profile& profile, std::span<const uint32_t> threads) {
    const auto io = activity_named(profile.activities, profile::kIoName);
    const auto read = metric_of(profile, Amount::read_bytes), written = metric_of(profile, Amount::written_bytes);
    if (!io || !read || !written) return;
    const std::vector<bool> formats = formatting_nodes(profile);
    if (std::ranges::count(formats, true) == 0) return;
    const auto is_formatting = [&](const profile::Cost& cost) {
        return cost.metric == profile::kCpuTime && cost.activity == io && formats[cost.node];
    };
    for (const uint32_t id : threads) {
        profile::Thread& thread = profile.threads[id];
        double seconds = 0;
        for (const profile::Cost& cost : thread.costs) seconds += is_formatting(cost) ? cost.value : 0;
        const auto bytes_read = thread.total(*read), bytes_written = thread.total(*written);
        if (!bytes_read || !bytes_written || *bytes_read + *bytes_written >= kSlowestConversion * seconds) continue;
        for (profile::Cost& cost : thread.costs) {
            if (is_formatting(cost)) cost.activity = profile::kCompute;
        }
    }
}

}  // namespace strobo::analysis
