#include "offline/read/part.h"

#include <utility>

#include "offline/profile/builder.h"
#include "offline/read/code/add_machine_code.h"
#include "offline/read/name/binary_warnings.h"
#include "offline/read/name/process_adder.h"
#include "offline/read/parallel.h"
#include "offline/read/progress.h"
#include "offline/read/source/source_text.h"

namespace strobo::read {

void Image::count_flags(uint32_t thread_flags) {
    for (const auto& [flag, trouble] : {std::pair{format::thread_without_timer, without_timer},
                                        {format::thread_without_task_clock, without_task_clock},
                                        {format::thread_events_closed, events_closed},
                                        {format::thread_task_clock_closed, task_clock_closed}}) {
        count(trouble, (thread_flags & flag) != 0 ? 1 : 0);
    }
}

namespace {

/// Nanoseconds since 1970.
int64_t first_start(const std::vector<Image>& images) {
    int64_t first = INT64_MAX;
    for (const Image& image : images) first = std::min(first, image.header ? image.header->start_time : first);
    return first;
}

}  // namespace

Part join(std::vector<Part> parts) {
    if (parts.empty()) return {};
    Part& whole = parts.front();
    profile::Builder builder(whole.profile);
    whole.origins = {{whole.images.size()}};
    size_t processes = 0;
    size_t threads = 0;
    for (const Part& part : parts) processes += part.images.size(), threads += part.profile.threads.size();
    whole.images.reserve(processes);
    whole.profile.processes.reserve(processes);
    whole.profile.threads.reserve(threads);
    for (Part& part : std::span(parts).subspan(1)) {
        for (const auto list :
             {&profile::Run::notes, &profile::Run::warnings, &profile::Run::program_notes, &profile::Run::losses}) {
            std::ranges::move(part.profile.run.*list, std::back_inserter(whole.profile.run.*list));
        }
        // The first part is empty if its reader was given no files.
        whole.profile.has_addresses |= part.profile.has_addresses;
        whole.sampled_code.add(part.sampled_code);
        whole.origins.push_back({part.images.size(), builder.append(std::move(part.profile))});
        std::ranges::move(part.reductions, std::back_inserter(whole.reductions));
        std::ranges::move(part.images, std::back_inserter(whole.images));
        part = {};
    }
    return std::move(whole);
}

Part read_part(std::span<const std::filesystem::path> files, const std::filesystem::path& kept, const Options& options,
               const Stash& stash) {
    const Survey survey = survey_run(files, options.needs);
    symbols::Binaries binaries(kept, {options.inlined, options.lines});
    LoadedSpins loaded_spins;
    // Enough parts to keep every core busy to the end, and few enough that most stacks are known when they are met.
    constexpr size_t kPartsPerCore = 8;
    std::vector<Part> parts(std::min(files.size(), core_count() * kPartsPerCore));
    Progress progress(options.progress, files.size());
    parallel_for(parts.size(), [&](size_t i) {
        parts[i].profile.has_addresses = options.addresses;
        parts[i].sampled_code.is_wanted_whole = options.addresses || options.machine_code;
        ProcessAdder adder(parts[i], binaries, loaded_spins, options.needs, survey, stash);
        for (size_t n = files.size() * i / parts.size(); n < files.size() * (i + 1) / parts.size(); ++n) {
            adder.add_file(files[n]);
            progress.advance();
        }
    });
    Part whole = join(std::move(parts));
    add_machine_code(whole.profile, std::exchange(whole.sampled_code, {}), binaries);
    add_binary_warnings(whole.profile.run, binaries.all());
    if (options.lines) add_source_text(whole.profile, binaries, first_start(whole.images));
    return whole;
}

}  // namespace strobo::read
