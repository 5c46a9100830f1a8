// Work that ranks or threads share, but unevenly.

#include "offline/findings/rules.h"
#include "offline/findings/unevenness.h"

namespace strobo::findings {

std::optional<Finding> imbalance(const Job& job) {
    std::vector<Delay> delays;
    for (const Unevenness& crew : job.unevenness()) delays.push_back(crew.imbalance);
    return worst_delay(job, delays, "imbalance");
}

}  // namespace strobo::findings
