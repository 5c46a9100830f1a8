#pragma once
// Parallel jobs on this machine alone.

#include <unistd.h>

#include "tests/end_to_end/launch/support.h"

namespace strobo::test {

/// All traffic stays in shared memory and on loopback.
constexpr char kLoopback[] =
    "export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1 "
    "OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_oob_tcp_if_include=lo OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader "
    "OMPI_MCA_orte_tmpdir_base=$PWD UCX_TLS=self,sm HYDRA_IFACE=lo; ";

class LocalJobs : public testing::Test {
protected:
    /// Throws unless it succeeds.
    Outcome launch(const std::string& command) const {
        Outcome outcome = box.run(kLoopback + command);
        if (outcome.status != 0) throw std::runtime_error(command + "\n" + testing::PrintToString(outcome));
        return outcome;
    }

    /// Needs root.
    Outcome in_slurm(const std::string& script) const {
        return launch(shell_word(source_dir() / "tests/rigs/slurm/start.sh") + " bash -ec " + shell_word(script));
    }

    static std::filesystem::path open_mpi_5() { return build_dir() / "openmpi5/bin"; }

    /// Empty if `with_open_mpi_5` can be used.
    [[nodiscard]] std::string why_no_open_mpi_5() const {
        if (!exists(open_mpi_5()) && box.run("command -v micromamba").status != 0) return "needs micromamba";
        return box.run("unshare -rn ip link set lo up").status == 0 ? "" : "needs a network namespace";
    }

    /// With its mpirun on PATH. It keeps to loopback only where there is no other interface.
    Outcome with_open_mpi_5(const std::string& script) const {
        if (!exists(open_mpi_5() / "mpirun")) throw std::runtime_error("scripts/test installs Open MPI 5: run that");
        return launch(fmt::format(
            "PATH={}:$PATH TMPDIR=$PWD PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe unshare -rn bash -ec {}",
            shell_word(open_mpi_5()), shell_word("ip link set lo up\n" + script)));
    }

    /// ./remote-shell stands for ssh to another host: it runs its command here, without our environment.
    void write_remote_shell() const {
        box.write("remote-shell",
                  "#!/bin/sh\nshift; touch used; exec env -i PATH=\"$PATH\" TMPDIR=\"$PWD\" sh -c \"$*\"\n");
        box.output_of("chmod +x remote-shell");
    }

    const Sandbox box;
};

}  // namespace strobo::test
