// Finding: idle-cpus
// Launch: env SLURM_JOB_ID=1 SLURM_CPUS_ON_NODE=32 ./job
// A program with one thread, in a batch job that has a whole node.
#include "common.h"

int main(void) { hot_spot(1.1); }
