#include "offline/read/name/amounts.h"

#include <algorithm>

namespace strobo::read {
namespace {

using profile::Cost;

void gather_levels(std::span<profile::Thread> threads, profile::MetricId metric) {
    std::vector<Cost> levels;
    for (profile::Thread& thread : threads) {
        std::erase_if(thread.costs, [&](const Cost& cost) {
            if (cost.metric == metric) levels.push_back(cost);
            return cost.metric == metric;
        });
        thread.totals[metric] = 0;
    }
    // A source corrects a level by adding the difference, which has no samples and can be negative.
    for (Cost& cost : levels) cost.region = cost.activity = 0;
    profile::compact(levels);
    std::map<uint16_t, double> by_slice;
    profile::Thread& first = threads.front();
    for (const Cost& sum : levels) {
        if (sum.value <= 0) continue;
        first.costs.push_back(sum);
        first.totals[metric] = std::max(*first.totals[metric], by_slice[sum.slice] += sum.value);
    }
}

std::optional<profile::Label::Kind> circumstance_of(format::Label label) {
    if (label == format::kInSingle) return profile::Label::Kind::single;
    if (label == format::kBesideFaults) return profile::Label::Kind::beside_faults;
    if (label == format::kByNextSample) return profile::Label::Kind::by_next_sample;
    return std::nullopt;
}

}  // namespace

ProcessAmounts::ProcessAmounts(const records::Recording& recording, profile::Builder& builder)
    : recording_(recording), builder_(builder) {
    const uint64_t measured = recording.amounts.measured | (recording.header ? recording.header->amounts : 0);
    for (size_t number = 0; number < metrics_.size(); ++number) {
        const auto amount = static_cast<format::Amount>(number);
        if ((measured & format::bit_of(amount)) == 0) continue;
        const format::AmountTraits& traits = format::traits_of(amount);
        metrics_.at(number) =
            builder.metric({.name = traits.name,
                            .unit = traits.is_bytes ? profile::Unit::bytes : profile::Unit::count,
                            .combine = traits.is_level ? profile::Combine::peak : profile::Combine::sum,
                            .source = profile::Metric::Source::stacks,
                            .on_request = true});
    }
    if (!recording.amounts.are_files_mixed_up) return;
    for (const auto& [bits, name] : recording.amounts.names)
        builder.label({profile::Label::Kind::file, profile::Label::kMixedUp, name});
}

profile::LabelId ProcessAmounts::id_of(format::Label label) {
    const std::optional<profile::Label::Kind> circumstance = circumstance_of(label);
    if (!label || (!circumstance && label.kind() > format::LabelKind::file_bytes_unknown)) return 0;
    const auto [known, is_new] = labels_.try_emplace(label.bits);
    if (!is_new) return known->second;
    if (circumstance) return known->second = builder_.label({*circumstance});
    profile::Label named{static_cast<profile::Label::Kind>(label.kind()), label.number()};
    const uint32_t doubt = label.kind() == format::LabelKind::file_calls_unknown   ? profile::Label::kCallsUnknown
                           : label.kind() == format::LabelKind::file_bytes_unknown ? profile::Label::kBytesUnknown
                                                                                   : 0;
    if (label.kind() == format::LabelKind::file || doubt != 0) {
        const auto name =
            recording_.amounts.names.find(format::Label::of(format::LabelKind::file, label.number()).bits);
        named = {profile::Label::Kind::file, doubt,
                 name != recording_.amounts.names.end() ? name->second : "[unknown file]"};
    }
    return known->second = builder_.label(named);
}

void ProcessAmounts::add_up(std::span<profile::Thread> threads) const {
    const std::vector<profile::Metric>& metrics = builder_.profile().metrics;
    if (threads.empty() || std::ranges::none_of(metrics_, &std::optional<profile::MetricId>::has_value)) return;
    for (profile::Thread& thread : threads) {
        thread.totals.resize(metrics.size());
        for (const auto metric : metrics_) {
            if (metric) thread.totals[*metric] = 0;
        }
        for (const Cost& cost : thread.costs) {
            if (metrics[cost.metric].on_request) *thread.totals[cost.metric] += cost.value;
        }
    }
    for (const auto metric : metrics_) {
        if (metric && metrics[*metric].combine == profile::Combine::peak) gather_levels(threads, *metric);
    }
}

}  // namespace strobo::read
