#include "offline/read/unpack/unpack.h"

#include "offline/archive/archive.h"
#include "offline/profile/builder.h"
#include "offline/read/parallel.h"
#include "offline/read/reduce/sums.h"
#include "offline/read/reduce/time_grain.h"

namespace strobo::read {
namespace {

std::vector<TimeGrain> grains_of_threads(const profile::Profile& profile, const Needs& needs) {
    const auto processes = static_cast<size_t>(std::ranges::count_if(
        profile.processes, [&](const profile::Process& process) { return needs.selects_rank(process.rank); }));
    std::vector<TimeGrain> grains;
    for (auto first = profile.threads.begin(), end = first; first != profile.threads.end(); first = end) {
        while (end != profile.threads.end() && end->process == first->process) ++end;
        const bool has_pool = may_have_pool({first, end});
        for (const profile::Thread& thread : std::span(first, end))
            grains.push_back(TimeGrain::needed(needs, processes, profile.processes[thread.process], thread, has_pool));
    }
    return grains;
}

}  // namespace

profile::Profile unpack_reduced(std::istream& file, const std::filesystem::path& name, const Options& options) {
    archive::ArchiveReader reader(file);
    profile::Profile& profile = reader.profile();
    const profile::Renumbering ids = options.addresses ? profile::Renumbering() : profile::drop_addresses(profile);
    const std::vector<TimeGrain> grains = grains_of_threads(profile, options.needs);
    for (size_t id = 0; id < grains.size(); ++id) {
        profile.joined_slice_nanoseconds = std::max(profile.joined_slice_nanoseconds, grains[id].stretch());
        // Those of format 1 come with the summary.
        if (!grains[id].keeps_all()) grains[id].apply(profile.threads[id].costs, profile.metrics);
    }

    parallel_for(reader.group_count(), [&](size_t number) {
        const auto [first, count] = reader.group(number);
        const auto threads = std::span(profile.threads).subspan(first, count);
        const auto is_needed = [&](const profile::Thread& thread) {
            return options.needs.selects_rank(profile.processes[thread.process].rank) || shows_parallel_code(thread);
        };
        if (std::ranges::none_of(threads, is_needed)) return;
        const bool totals_will_do =
            !options.addresses && std::ranges::all_of(std::span(grains).subspan(first, count), &TimeGrain::keeps_none);
        auto costs = reader.load(number, totals_will_do ? archive::ChunkKind::totals : archive::ChunkKind::details);
        for (size_t i = 0; costs && i < count; ++i) {
            threads[i].costs = std::move((*costs)[i]);
            ids.apply(threads[i].costs);
            grains[first + i].apply(threads[i].costs, profile.metrics);
        }
    });
    return std::move(reader).finish(name);
}

}  // namespace strobo::read
