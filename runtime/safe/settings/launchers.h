#pragma once
// What launchers tell their ranks about the job.

#include <cstdint>
#include <string_view>

namespace strobo::settings {

/// The same in every rank of a job.
struct JobIdentity {
    uint64_t hash = 0;
    /// For people, and fit for a file's name, such as "1234.0". Empty if the launcher gives none.
    char label[64] = "";
    /// False where another launch could have the same identity, as when it is a port number.
    bool unique = false;
    /// False where this process can't find it out, as when it has left the Hydra proxy that started it.
    bool known = true;
};

/// For a process that has a rank. Opens files in /proc under Hydra.
JobIdentity identify_job(char** environment) noexcept;

/// Placement::step is a hash, but for these bits.
constexpr uint64_t kSpawnedStep = 1;
constexpr uint64_t kRecurringStep = 2;
/// True if MPI_Comm_spawn started the step.
constexpr bool was_spawned(uint64_t step) noexcept { return (step & kSpawnedStep) != 0; }
/// True if a later launch could have the same identity. See JobIdentity::unique.
constexpr bool may_recur(uint64_t step) noexcept { return (step & kRecurringStep) != 0; }

/// True for the name of a program that starts ranks, such as mpirun or its daemon.
bool is_launcher_program(std::string_view name) noexcept;
/// One of those that users call, as opposed to their daemons.
bool is_launcher_command(std::string_view name) noexcept;

}  // namespace strobo::settings
