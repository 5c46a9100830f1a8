#include "offline/stat/busy_time.h"

#include <array>
#include <fstream>
#include <numeric>
#include <sstream>

namespace strobo::stat {

std::map<int, Ticks> read_ticks() {
    std::map<int, Ticks> ticks;
    std::ifstream file("/proc/stat");
    for (std::string line; std::getline(file, line) && line.starts_with("cpu");) {
        if (line.starts_with("cpu ")) continue;
        std::istringstream fields(line.substr(3));
        int cpu = 0;
        std::array<int64_t, 8> spent{};
        fields >> cpu;
        for (int64_t& field : spent) fields >> field;
        const auto [user, nice, system, idle, iowait, irq, softirq, stolen] = spent;
        ticks[cpu] = {user + nice, system + irq + softirq, std::reduce(spent.begin(), spent.end())};
    }
    return ticks;
}

}  // namespace strobo::stat
