// Code that one rank or thread runs while the others wait for it.

#include "offline/findings/rules.h"
#include "offline/findings/unevenness.h"

namespace strobo::findings {

std::optional<Finding> serial(const Job& job) {
    std::vector<Delay> delays;
    for (const Unevenness& crew : job.unevenness()) delays.push_back(crew.serial);
    return worst_delay(job, delays, "serial", kLeastSerialShare);
}

}  // namespace strobo::findings
