#include "offline/run/forwarding.h"

#include "offline/run/forwarders.h"
#include "runtime/safe/settings/launchers.h"

namespace strobo::run {
namespace {

Words forwarded_arguments(const std::filesystem::path& launcher, const RankVariables& ours, const Words& arguments) {
    const std::string name = launcher.filename();
    const auto has_beside = [&](const char* program) { return exists(launcher.parent_path() / program); };
    if (name == "srun") return forward_by_srun(ours, arguments);
    if (name.find("hydra") != std::string::npos) return forward_by_hydra(launcher, ours, arguments);
    // Open MPI 5's mpirun and Intel's are known only by what is installed with them.
    const bool plain_name = is_among(name.substr(0, name.find('.')), {"mpirun", "mpiexec", "oshrun"});
    if (name == "orterun" || name == "prte" || (plain_name && has_beside("ompi_info"))) {
        return forward_by_open_mpi(launcher, ours, arguments);
    }
    if (plain_name && has_beside("mpiexec.hydra")) return forward_by_hydra(launcher, ours, arguments);
    return forward_by_any_launcher(ours, arguments);
}

}  // namespace

bool is_launcher(const std::filesystem::path& program) {
    return settings::is_launcher_program(program.filename().native());
}

void forward_variables(const std::filesystem::path& program, const std::filesystem::path& collector, Words& command) {
    const Words arguments = forwarded_arguments(std::filesystem::canonical(program), RankVariables(collector),
                                                {command.begin() + 1, command.end()});
    command.resize(1);
    command.insert(command.end(), arguments.begin(), arguments.end());
}

}  // namespace strobo::run
