#include "offline/stat/node_leader.h"

#include <fmt/core.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cstdlib>

#include "runtime/hosted/machine/text.h"

namespace strobo::stat {
namespace {

struct RankVariables {
    const char* in_job;
    const char* on_node;
};

// Slurm's come last: its batch script's values are inherited by the ranks of other launchers.
constexpr RankVariables kRankVariables[] = {
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_LOCAL_RANK"},
    {"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_LOCAL_RANK"},
    {"PMI_RANK", "MPI_LOCALRANKID"},
    {"PALS_RANKID", "PALS_LOCAL_RANKID"},
    {"FLUX_TASK_RANK", "FLUX_TASK_LOCAL_ID"},
    {"SLURM_PROCID", "SLURM_LOCALID"},
};

std::optional<uint64_t> number_in(const char* variable) {
    const char* value = std::getenv(variable);
    return value == nullptr ? std::nullopt : machine::parse_number(value);
}

/// A node's ranks are children of one daemon. The first to take this name keeps it until it exits, and leaves no file.
bool claim_node() {
    sockaddr_un address{AF_UNIX};
    fmt::format_to(address.sun_path + 1, "strobo-stat-{}-{}", getuid(), getppid());
    const int claim = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    return bind(claim, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0 || errno != EADDRINUSE;
}

}  // namespace

bool first_on_node(const settings::Placement& placement) {
    if (!placement.rank) return true;
    for (const auto& [in_job, on_node] : kRankVariables) {
        if (number_in(in_job) == *placement.rank && number_in(on_node)) return number_in(on_node) == 0U;
    }
    return claim_node();
}

}  // namespace strobo::stat
