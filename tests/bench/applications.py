"""Real parallel programs, set up in the current directory to run on two cores of this host."""
import os
import re
from pathlib import Path

from measure import SOURCE, run

os.environ.update(OMPI_ALLOW_RUN_AS_ROOT="1", OMPI_ALLOW_RUN_AS_ROOT_CONFIRM="1", OMPI_MCA_oob_tcp_if_include="lo",
                  OMPI_MCA_pml="ob1", OMPI_MCA_btl="self,vader", OMPI_MCA_rmaps_base_oversubscribe="1",
                  UCX_TLS="self,sm", HYDRA_IFACE="lo", OPENBLAS_NUM_THREADS="1", GMX_MAXBACKUP="-1")

OPEN_MPI = ["mpirun.openmpi", "-n", "2"]
MPICH = ["mpirun.mpich", "-localhost", "127.0.0.1", "-bind-to", "hwthread", "-n", "2"]


def lammps(steps: int) -> list[str]:
    """A Lennard-Jones liquid of 32,000 atoms."""
    return ["lmp", "-in", str(SOURCE / "tests/programs/launch/liquid.lmp"), "-log", "none", "-var", "steps", str(steps)]


def gromacs(steps: int) -> list[str]:
    """A 4 nm box of water with PME, on two OpenMP threads. It needs no launcher."""
    Path("water.top").write_text('#include "oplsaa.ff/forcefield.itp"\n#include "oplsaa.ff/spce.itp"\n'
                                 "[ system ]\nwater\n[ molecules ]\n")
    Path("relax.mdp").write_text("integrator = steep\nnsteps = 50\ncoulombtype = PME\n")
    Path("water.mdp").write_text(f"nsteps = {steps}\ndt = 0.002\ncoulombtype = PME\ngen-vel = yes\ngen-seed = 1\n")
    mdrun = ["gmx", "mdrun", "-ntmpi", "1", "-ntomp", "2", "-deffnm"]
    run("gmx solvate -cs spc216.gro -box 4 -o packed.gro -p water.top".split())
    run("gmx grompp -f relax.mdp -c packed.gro -p water.top -o relax.tpr".split())
    run([*mdrun, "relax"])
    run("gmx grompp -f water.mdp -c relax.gro -p water.top -o water.tpr".split())
    return [*mdrun, "water"]


def hpc_challenge(size: int) -> list[str]:
    """The package's example input, with a matrix of `size` rows on a grid of 1 by 2."""
    text = Path("/usr/share/doc/hpcc/examples/_hpccinf.txt").read_text()
    text = re.sub(r"\d+(?= +Ns\b)", str(size), text)
    Path("hpccinf.txt").write_text(re.sub(r"\d+(?= +Ps\b)", "1", text))
    return ["hpcc"]
