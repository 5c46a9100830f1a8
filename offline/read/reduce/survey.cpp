#include "offline/read/reduce/survey.h"

#include <mutex>

#include "offline/profile/small_run.h"
#include "offline/read/parallel.h"
#include "offline/records/recording.h"

namespace strobo::read {

Survey survey_run(std::span<const std::filesystem::path> files, const Needs& needs) {
    const bool may_be_small = needs.slices_if_small && profile::has_few_processes(files.size());
    if (needs.time != Needs::Time::coarse && !needs.has_range() && !may_be_small) return {};
    Survey survey{.start_time = INT64_MAX};
    std::mutex mutex;
    parallel_for(files.size(), [&](size_t i) {
        const std::vector<records::Header> headers = records::read_headers(files[i]);
        const std::lock_guard lock(mutex);
        for (const records::Header& header : headers) {
            survey.start_time = std::min(survey.start_time, header.start_time);
            survey.selected_processes += needs.selects_rank(header.rank) ? 1 : 0;
        }
    });
    return survey;
}

}  // namespace strobo::read
