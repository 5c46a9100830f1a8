#include "runtime/hosted/events/native.h"

#include <perfmon/pfmlib_perf_event.h>

#include <algorithm>
#include <set>

namespace strobo::events {
namespace {

bool libpfm_ready() {
    // Never terminated: the program that links libstrobo may use libpfm4 too.
    static const bool ready = pfm_initialize() == PFM_SUCCESS;
    return ready;
}

std::vector<pfm_pmu_info_t> present_pmus() {
    std::vector<pfm_pmu_info_t> pmus;
    // The library at run time can know more PMUs than the header did.
    for (int number = PFM_PMU_NONE; libpfm_ready() && number < 2 * PFM_PMU_MAX; ++number) {
        pfm_pmu_info_t pmu{.size = sizeof pmu};
        if (pfm_get_pmu_info(static_cast<pfm_pmu_t>(number), &pmu) == PFM_SUCCESS && pmu.is_present)
            pmus.push_back(pmu);
    }
    return pmus;
}

pfm_event_info_t event_info(int index) {
    pfm_event_info_t event{.name = "", .desc = "", .size = sizeof event};
    pfm_get_event_info(index, PFM_OS_NONE, &event);
    return event;
}

void list_umasks(const std::string& prefix, const pfm_event_info_t& event, std::vector<Listing>& listings) {
    const size_t before = listings.size();
    for (int index = 0; index < event.nattrs; ++index) {
        pfm_event_attr_info_t umask{.size = sizeof umask};
        if (pfm_get_event_attr_info(event.idx, index, PFM_OS_NONE, &umask) != PFM_SUCCESS) continue;
        if (umask.type != PFM_ATTR_UMASK) continue;
        listings.push_back({prefix + event.name + ":" + umask.name, "native", umask.desc != nullptr ? umask.desc : ""});
    }
    if (listings.size() == before) listings.push_back({prefix + event.name, "native", event.desc});
}

}  // namespace

std::optional<NativeEvent> find_native(const std::string& name) {
    if (!libpfm_ready() || name.find(',') != std::string::npos) return std::nullopt;
    perf_event_attr attributes{.size = sizeof attributes};
    pfm_perf_encode_arg_t argument{.attr = &attributes, .size = sizeof argument};
    const int result = pfm_get_os_event_encoding(name.c_str(), PFM_PLM3, PFM_OS_PERF_EVENT, &argument);
    if (result == PFM_ERR_NOTFOUND || result == PFM_ERR_ATTR || result == PFM_ERR_INVAL) return std::nullopt;
    if (result == PFM_ERR_NOTSUPP) {
        throw EventError(name, {perf::Refusal::Cause::no_such_event, "the kernel offers no PMU for this event",
                                "'strobo events --available' lists those that open"});
    }
    if (result != PFM_SUCCESS) {
        throw EventError(EventError::Kind::malformed, "libpfm4 refuses " + in_quotes(name) + ": " +
                                                          pfm_strerror(result) + ". 'strobo events' lists its forms");
    }
    perf::Encoding encoding{attributes.type, attributes.config, attributes.config1, attributes.config2};
    if (!attributes.exclude_kernel) {
        encoding.modes = attributes.exclude_user ? perf::Modes::kernel : perf::Modes::both;
    }
    encoding.precise = attributes.precise_ip;
    encoding.on_core =
        encoding.type == PERF_TYPE_HARDWARE || encoding.type == PERF_TYPE_HW_CACHE || encoding.type == PERF_TYPE_RAW;
    return NativeEvent{encoding, event_info(argument.idx).desc};
}

std::vector<std::string> native_core_models() {
    std::vector<std::string> models;
    for (const pfm_pmu_info_t& pmu : present_pmus()) {
        if (pmu.type == PFM_PMU_TYPE_CORE) models.emplace_back(pmu.name);
    }
    std::stable_partition(models.begin(), models.end(), [](const std::string& model) { return model != "ix86arch"; });
    return models;
}

std::vector<Listing> list_native_events() {
    const std::vector<std::string> cores = native_core_models();
    std::vector<Listing> listings;
    std::set<std::string_view> uncore_kinds;
    for (const pfm_pmu_info_t& pmu : present_pmus()) {
        if (pmu.type == PFM_PMU_TYPE_OS_GENERIC) continue;
        const std::string_view name = pmu.name;
        const std::string_view kind = name.substr(0, name.find_last_not_of("0123456789") + 1);
        if (pmu.type == PFM_PMU_TYPE_UNCORE && !uncore_kinds.insert(kind).second) continue;
        const std::string prefix = !cores.empty() && cores.front() == pmu.name ? "" : pmu.name + std::string("::");
        for (int index = pmu.first_event; index != -1; index = pfm_get_event_next(index)) {
            list_umasks(prefix, event_info(index), listings);
        }
    }
    return listings;
}

}  // namespace strobo::events
