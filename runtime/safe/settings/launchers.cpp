#include "runtime/safe/settings/launchers.h"

#include <fcntl.h>
#include <sys/auxv.h>

#include <array>

#include "runtime/safe/kernel/raw_call.h"
#include "runtime/safe/settings/settings.h"
#include "runtime/safe/settings/words.h"

namespace strobo::settings {
namespace {

/// All but `name` are names of variables.
struct Launcher {
    std::string_view name;
    std::string_view rank;
    std::string_view size;
    std::string_view mark;                  ///< Tells it from others that set `rank`.
    std::array<std::string_view, 2> label;  ///< What users call the job.
    std::string_view nonce;                 ///< With the label, never the same in two launches.
    bool hydra = false;                     ///< The job is known by its proxy's --control-port.
};

// A launcher inherits the variables of the resource manager that it runs under, so the innermost kinds come first.
constexpr Launcher kLaunchers[] = {
    {"Open MPI",
     "OMPI_COMM_WORLD_RANK",
     "OMPI_COMM_WORLD_SIZE",
     {},
     {"PMIX_NAMESPACE"},
     "OMPI_MCA_orte_precondition_transports"},
    {"Intel MPI", "PMI_RANK", "PMI_SIZE", "I_MPI_HYDRA_UUID", {"I_MPI_HYDRA_UUID"}, "I_MPI_HYDRA_UUID"},
    {"MPICH", "PMI_RANK", "PMI_SIZE", "MPI_LOCALNRANKS", {}, {}, true},
    {"MVAPICH", "MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE", {}, {"MPIRUN_ID"}},
    {"PALS", "PALS_RANKID", "PMI_SIZE", {}, {"PALS_APID"}, "PALS_APID"},
    {"Flux", "FLUX_TASK_RANK", "FLUX_JOB_SIZE", {}, {"FLUX_JOB_ID"}, "FLUX_JOB_ID"},
};
constexpr Launcher kProtocols[] = {
    {"PMIx", "PMIX_RANK", {}, {}, {"PMIX_NAMESPACE"}},
    {"PMI", "PMI_RANK", "PMI_SIZE", {}, {"PMI_JOBID"}, {}, true},
};
// The components of a heterogeneous step share these two numbers, but not srun's port. Step numbers start again only
// when the job is requeued.
constexpr Launcher kSlurm = {"Slurm",
                             "SLURM_PROCID",
                             "SLURM_STEP_NUM_TASKS",
                             "SLURM_STEP_ID",
                             {"SLURM_JOB_ID", "SLURM_STEP_ID"},
                             "SLURM_RESTART_COUNT"};

std::optional<uint32_t> count_in(char** environment, std::string_view name) noexcept {
    const auto number = name.empty() ? std::nullopt : whole_number(variable(environment, name));
    if (!number || *number > UINT32_MAX) return std::nullopt;
    return static_cast<uint32_t>(*number);
}

bool started_by(char** environment, const Launcher& launcher) noexcept {
    return count_in(environment, launcher.rank) &&
           (launcher.mark.empty() || !variable(environment, launcher.mark).empty());
}

/// A batch script and an interactive shell have SLURM_PROCID too, but are no ranks.
bool in_slurm_step(char** environment) noexcept {
    constexpr uint32_t kFirstSpecialStep = 0xfffffff0;
    const bool shell = !variable(environment, "SLURM_PTY_PORT").empty() && count_in(environment, kSlurm.size) == 1U;
    return started_by(environment, kSlurm) && !shell &&
           count_in(environment, "SLURM_STEP_ID").value_or(kFirstSpecialStep) < kFirstSpecialStep;
}

/// Slurm speaks PMI and PMIx itself, and then knows more about the job than they do.
bool slurm_speaks(char** environment, const Launcher& protocol) noexcept {
    if (!in_slurm_step(environment)) return false;
    if (protocol.size.empty()) return variable(environment, protocol.label[0]).starts_with("slurm.");
    return count_in(environment, protocol.size) == count_in(environment, kSlurm.size) &&
           count_in(environment, protocol.rank) == count_in(environment, kSlurm.rank);
}

/// One pass over the environment, so that a process outside any job pays for no more.
bool may_have_rank(char** environment) noexcept {
    for (; environment != nullptr && *environment != nullptr; ++environment) {
        const auto sets_rank = [entry = *environment](const Launcher& launcher) {
            return entry[0] == launcher.rank[0] && std::string_view(entry).starts_with(launcher.rank);
        };
        if (std::ranges::any_of(kLaunchers, sets_rank) || std::ranges::any_of(kProtocols, sets_rank) ||
            sets_rank(kSlurm)) {
            return true;
        }
    }
    return false;
}

const Launcher* find_launcher(char** environment) noexcept {
    if (!may_have_rank(environment)) return nullptr;
    for (const Launcher& launcher : kLaunchers) {
        if (started_by(environment, launcher)) return &launcher;
    }
    for (const Launcher& protocol : kProtocols) {
        if (started_by(environment, protocol) && !slurm_speaks(environment, protocol)) return &protocol;
    }
    return in_slurm_step(environment) ? &kSlurm : nullptr;
}

std::string_view read_process_file(uint64_t pid, std::string_view name, std::span<char> buffer) noexcept {
    char path[64];
    Writer(path).text("/proc/").number(pid).text(name);
    const long file = raw_call(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    if (file < 0) return {};
    const long size = raw_call(SYS_read, file, buffer.data(), buffer.size());
    raw_call(SYS_close, file);
    return {buffer.data(), static_cast<size_t>(std::max(size, 0L))};
}

uint64_t parent_of(uint64_t pid, std::span<char> buffer) noexcept {
    std::string_view fields = read_process_file(pid, "/stat", buffer);  // "PID (NAME) STATE PARENT ..."
    fields.remove_prefix(fields.rfind(')') + 1);
    take_field(fields, ' ');
    take_field(fields, ' ');
    return whole_number(take_field(fields, ' ')).value_or(0);
}

/// What a Hydra proxy's command line says of the job.
struct HydraJob {
    std::string_view control_port;  ///< HOST:PORT
    std::string_view group;         ///< 0, or the number of the spawn.
};

/// From the nearest proxy among our ancestors: a script may stand between it and the rank.
HydraJob find_hydra_job(std::span<char> buffer) noexcept {
    for (auto pid = static_cast<uint64_t>(raw_call(SYS_getppid)); pid != 0; pid = parent_of(pid, buffer)) {
        HydraJob job;
        for (std::string_view words = read_process_file(pid, "/cmdline", buffer); !words.empty();) {
            const std::string_view word = take_field(words, '\0');
            if (word == "--control-port") job.control_port = take_field(words, '\0');
            if (word == "--pgid") job.group = take_field(words, '\0');
        }
        if (!job.control_port.empty()) return job;
    }
    return {};
}

JobIdentity identity_under(const Launcher& launcher, char** environment) noexcept {
    JobIdentity job;
    Writer label(job.label);
    const auto add = [&](std::string_view part) {
        constexpr size_t kLongestPart = 36;
        job.hash = hash_of(part, job.hash);
        if (!part.empty()) label.text(label.view().empty() ? "" : ".").name(part, kLongestPart);
    };
    job.hash = hash_of(launcher.name);
    for (const std::string_view name : launcher.label) {
        if (!name.empty()) add(variable(environment, name));
    }
    if (char buffer[1024]; launcher.hydra) {
        const HydraJob proxy = find_hydra_job(buffer);
        add(proxy.control_port);
        job.hash = hash_of(proxy.group, job.hash);
        job.known = launcher.mark.empty() || !proxy.control_port.empty();
    }
    const std::string_view nonce = launcher.nonce.empty() ? "" : variable(environment, launcher.nonce);
    job.hash = hash_of(nonce, job.hash) + count_in(environment, launcher.size).value_or(0);
    job.unique = !nonce.empty() || &launcher == &kSlurm;
    return job;
}

std::optional<uint64_t> step_under(const Launcher& launcher, char** environment) noexcept {
    const JobIdentity job = identity_under(launcher, environment);
    if (!job.known) return std::nullopt;
    const bool spawned =
        !variable(environment, "OMPI_PARENT_PORT").empty() || count_in(environment, "PMI_SPAWNED") == 1U;
    return job.hash << 2 | (job.unique ? 0 : kRecurringStep) | (spawned ? kSpawnedStep : 0);
}

}  // namespace

bool is_launcher_command(std::string_view name) noexcept {
    constexpr std::string_view kNames[] = {"mpirun", "mpiexec", "orterun", "prterun", "oshrun", "srun"};
    return std::ranges::find(kNames, take_field(name, '.')) != std::end(kNames);
}

bool is_launcher_program(std::string_view name) noexcept {
    constexpr std::string_view kOthers[] = {"orted",      "prted",    "hydra_pmi_proxy", "hydra_bstrap_proxy",
                                            "mpirun_rsh", "mpispawn", "pmi_proxy"};
    return is_launcher_command(name) || std::ranges::find(kOthers, take_field(name, '.')) != std::end(kOthers);
}

Placement read_placement(char** environment) noexcept {
    const Launcher* launcher = find_launcher(environment);
    if (launcher == nullptr) return {};
    const auto* program = reinterpret_cast<const char*>(getauxval(AT_EXECFN));
    if (program != nullptr && is_launcher_program(base_name(program))) return {};
    Placement placement{count_in(environment, launcher->rank), count_in(environment, launcher->size), launcher->name};
    if (placement.size <= placement.rank) placement.size.reset();
    placement.step = step_under(*launcher, environment);
    return placement;
}

JobIdentity identify_job(char** environment) noexcept {
    const Launcher* launcher = find_launcher(environment);
    return launcher == nullptr ? JobIdentity{} : identity_under(*launcher, environment);
}

}  // namespace strobo::settings
