// `strobo run -- LAUNCHER`: in whichever way the user gives the ranks a variable, they get what they would get without
// strobo, and the collector's part after it. Each case runs both ways, so the launcher itself says what is right.

#include <regex>

#include "tests/end_to_end/launch/local_jobs.h"

namespace strobo::test {
namespace {

/// Its variables, then "$RUN", then the launcher's command line.
using Cases = std::vector<std::string>;

class RankVariables : public LocalJobs {
protected:
    void SetUp() override {
        write_remote_shell();
        box.write("show", R"(#!/bin/sh
            rank=${OMPI_COMM_WORLD_RANK:-${PMI_RANK:-$SLURM_PROCID}}
            echo "$rank preload=$LD_PRELOAD asan=$ASAN_OPTIONS other=$OTHER run=${STROBO_RUN:+yes} arguments=$*")");
        box.output_of("chmod +x show; mkdir -p home/.openmpi");
    }

    /// $A and $B are libraries of the user's.
    static std::string script_of(const std::string& launcher, const Cases& cases) {
        std::string script = fmt::format("set -o pipefail; A=libm.so.6 B=libresolv.so.2 L='{}'\n", launcher);
        for (size_t index = 0; index < cases.size(); ++index) {
            script += fmt::format("RUN=; {0} </dev/null | sort > bare{1} || exit\n", cases[index], index);
            script += fmt::format("RUN='strobo run -o p --'; {0} </dev/null | sort > profiled{1} || exit\n",
                                  cases[index], index);
        }
        return script;
    }

    void expect_the_users_values_and_then_ours(const Cases& cases) const {
        const std::regex ours(
            R"((\S*?):?/[^\s:]*libstrobo-preload\.so (\S*?):?verify_asan_link_order=0 (\S+) run=yes)");
        for (size_t index = 0; index < cases.size(); ++index) {
            const std::string bare = box.read(fmt::format("bare{}", index));
            const std::string profiled = box.read(fmt::format("profiled{}", index));
            EXPECT_THAT(bare, testing::StartsWith("0 preload=")) << cases[index];
            EXPECT_EQ(count_of(profiled, "run=yes"), count_of(bare, "\n")) << cases[index] << "\n" << profiled;
            EXPECT_EQ(std::regex_replace(profiled, ours, "$1 $2 $3 run="), bare) << cases[index];
        }
    }

    [[nodiscard]] Cases open_mpi_cases() const {
        box.write("apps", "-n 1 -x LD_PRELOAD=libm.so.6 ./show\n-n 1 ./show -x ASAN_OPTIONS=x\n");
        box.write("tuning", "-x LD_PRELOAD=libm.so.6\n-x OTHER=1\n");
        box.write("list", "mca_base_env_list=LD_PRELOAD=libm.so.6\n");
        box.write("home/.openmpi/mca-params.conf", "# Ours\nmca_base_env_list = OTHER=1;LD_PRELOAD=libm.so.6\n");
        return {
            "LD_PRELOAD=$A $RUN $L -x LD_PRELOAD -n 1 ./show -x LD_PRELOAD=x",
            "$RUN $L -n 1 -x LD_PRELOAD=$A -x LD_PRELOAD=$B -x ASAN_OPTIONS=a=1 ./show : -n 1 ./show",
            "$RUN $L -n 1 ./show : -n 1 --x LD_PRELOAD=$A ./show : -n 1 env LD_PRELOAD=$B ./show",
            "$RUN $L --app apps",
            "$RUN sh -c \"$L -n 1 -x LD_PRELOAD=$A ./show; true\"",
            "$RUN $L --mca mca_base_env_list \"OTHER=1;LD_PRELOAD=$A;ASAN_OPTIONS=a=1\" -n 1 ./show : -n 1 ./show",
            "LD_PRELOAD=$A OMPI_MCA_mca_base_env_list='LD_PRELOAD;ASAN_OPTIONS=a=1' $RUN $L -n 1 ./show",
            "HOME=$PWD/home $RUN $L -n 1 ./show",
            "$RUN $L --tune tuning -n 1 ./show : -n 1 ./show",
            "$RUN $L --tune list -n 1 ./show",
        };
    }
};

TEST_F(RankVariables, ReachAnotherHostThroughOpenMpi4) {
    Cases cases = open_mpi_cases();
    // The command line's hosts don't count for an appfile.
    box.write("apps", std::regex_replace("# Two\n" + box.read("apps"), std::regex("-n 1"), "-H 127.0.0.2:2 -n 1"));
    launch(script_of("mpirun.openmpi --mca plm_rsh_agent ./remote-shell --hostfile hosts", cases)
               .insert(0, "echo 127.0.0.2 slots=3 > hosts\n"));
    EXPECT_TRUE(exists(box.path() / "used"));
    expect_the_users_values_and_then_ours(cases);
}

TEST_F(RankVariables, ReachTheRanksOfOpenMpi5) {
    if (const std::string reason = why_no_open_mpi_5(); !reason.empty()) GTEST_SKIP() << reason;
    Cases cases = open_mpi_cases();
    cases.emplace_back("$RUN $L --mca mca_base_env_list LD_PRELOAD=$A -n 1 ./show : -x LD_PRELOAD=$B -n 1 ./show");
    cases.emplace_back("$RUN $L -x ASAN_OPTIONS=a=1 --app apps");
    cases.emplace_back("$RUN $L --x=LD_PRELOAD=$A -n 1 ./show");
    with_open_mpi_5(script_of("mpirun", cases));
    expect_the_users_values_and_then_ours(cases);
}

TEST_F(RankVariables, ReachAnotherHostThroughHydra) {
    box.write("programs", "# Two\n-n 1 -env LD_PRELOAD libm.so.6 ./show\n-n 1 -envnone ./show\n");
    box.write("home/.mpiexec.hydra.conf", "-genv LD_PRELOAD libm.so.6\n");
    const Cases cases = {
        "LD_PRELOAD=$A $RUN $L -n 1 ./show -genv LD_PRELOAD x -genvnone",
        "$RUN $L -genv LD_PRELOAD $A --genv ASAN_OPTIONS=a=1 -n 1 ./show : -env LD_PRELOAD=$B -n 1 ./show",
        "$RUN $L -genvnone -n 1 -env LD_PRELOAD $A ./show : -n 1 ./show : -n 1 env LD_PRELOAD=$B ./show",
        "LD_PRELOAD=$A ASAN_OPTIONS=a=1 $RUN $L -genvlist LD_PRELOAD -n 1 ./show",
        "LD_PRELOAD=$A $RUN $L -n 1 -envnone ./show : -n 1 ./show : -n 1 -envlist LD_PRELOAD ./show",
        "LD_PRELOAD=$A HYDRA_ENV=none $RUN $L -n 1 ./show",
        "$RUN $L -configfile programs",
        "$RUN $L -configfile <(echo -np 1 ./show)",
        "HYDRA_CONFIG_FILE=programs $RUN $L",
        "HOME=$PWD/home $RUN $L -n 1 ./show",
    };
    launch(script_of("mpirun.mpich -localhost 127.0.0.1 -launcher rsh -launcher-exec ./remote-shell -hosts 127.0.0.2:3",
                     cases));
    EXPECT_TRUE(exists(box.path() / "used"));
    expect_the_users_values_and_then_ours(cases);
}

TEST_F(RankVariables, ReachTheTasksOfSrun) {
    if (geteuid() != 0) GTEST_SKIP() << "Slurm's daemons need root";
    const Cases cases = {
        "LD_PRELOAD=$A $RUN $L -J test ./show --export csv",
        "$RUN $L --export=ALL,LD_PRELOAD=$A,ASAN_OPTIONS=a=1 ./show",
        "LD_PRELOAD=$B $RUN $L --export=LD_PRELOAD=$A,all ./show",
        "$RUN $L --export OTHER=1,LD_PRELOAD=$A,'\"ASAN_OPTIONS=a=1,b=2\"' ./show",
        "LD_PRELOAD=$A ASAN_OPTIONS=a=1 $RUN $L --export=NONE --exp LD_PRELOAD ./show",
        "LD_PRELOAD=$A OTHER=1 $RUN $L --export=none ./show",
        "$RUN $L --export=NIL /usr/bin/env LD_PRELOAD=$A ./show",
        "SLURM_EXPORT_ENV=ALL,LD_PRELOAD=$A $RUN $L ./show",
        "SLURM_EXPORT_ENV=NONE SRUN_EXPORT_ENV=LD_PRELOAD=$A $RUN $L ./show",
        "$RUN $L ./show : -N 1 -n 1 --export=ALL,LD_PRELOAD=$A ./show",
        "$RUN $L --export=LD_PRELOAD=$A ./show : -N 1 -n 1 ./show",
    };
    box.write("job", script_of("srun -N 1 -n 1", cases));
    in_slurm("salloc -N 2 bash job");
    expect_the_users_values_and_then_ours(cases);
}

}  // namespace
}  // namespace strobo::test
