#include "offline/analysis/formatting.h"

#include <algorithm>
#include <map>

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

struct IoCall {
    std::optional<profile::FunctionId> caller;  ///< The user's innermost function.
    bool has_begun = false;
    bool formats = false;  ///< It entered one of those functions, and has not gone on to a system call.
    bool is_output = false;
    bool is_of_array = false;  ///< Which is how Fortran moves unformatted data.
};

/// By node.
std::vector<IoCall> io_calls(const profile::Profile& profile) {
    std::vector<IoCall> calls(profile.nodes.size());
    for (profile::NodeId node = profile::Node::kFirst; node < calls.size(); ++node) {
        const profile::Function& function = profile.function_at(node);
        const auto has = [&](const char* part) { return function.name.find(part) != std::string::npos; };
        IoCall& call = calls[node] = calls[profile.nodes[node].parent];
        if (function.kind == CodeKind::own || function.kind == CodeKind::interpreter) {
            call = {profile.frame_at(node).function};
        } else if (function.kind == CodeKind::io && !call.has_begun) {
            call = {call.caller, true, formats_for_any_target(function.name),
                    has("write") || has("::num_put") || has("_M_insert"), has("_transfer_array")};
        } else if (function.name == "write" || function.name == "read") {
            call.formats = false;
        }
    }
    return calls;
}

}  // namespace

void tell_formatting_from_io(profile::Profile& profile, std::span<const uint32_t> threads) {
    const auto io = activity_named(profile.activities, profile::kIoName);
    const auto read = metric_of(profile, Amount::read_bytes), written = metric_of(profile, Amount::written_bytes);
    if (!io || !read || !written) return;
    const std::vector<IoCall> calls = io_calls(profile);
    if (std::ranges::none_of(calls, &IoCall::formats)) return;
    const auto is_formatting = [&](const profile::Cost& cost) {
        return cost.metric == profile::kCpuTime && cost.activity == io && calls[cost.node].formats;
    };
    using Site = std::tuple<std::optional<profile::FunctionId>, bool, bool>;
    const auto site_of = [&](const profile::Cost& cost) {
        const IoCall& call = calls[cost.node];
        return Site(call.caller, cost.metric == profile::kCpuTime ? call.is_output : cost.metric == written,
                    call.is_of_array);
    };
    for (const uint32_t id : threads) {
        profile::Thread& thread = profile.threads[id];
        if (!thread.total(*read) || !thread.total(*written)) continue;
        std::map<Site, double> seconds, bytes;
        for (const profile::Cost& cost : thread.costs) {
            if (is_formatting(cost)) seconds[site_of(cost)] += cost.value;
            if (cost.metric == read || cost.metric == written) bytes[site_of(cost)] += cost.value;
        }
        for (profile::Cost& cost : thread.costs) {
            if (!is_formatting(cost)) continue;
            // The bytes of pipes and terminals have no stacks.
            const Site site = site_of(cost), unknown(std::nullopt, calls[cost.node].is_output, false);
            if (bytes[site] + bytes[unknown] < kSlowestConversion * seconds[site]) cost.activity = profile::kCompute;
        }
    }
}

}  // namespace strobo::analysis
