#include "offline/run/forwarding.h"

#include <gmock/gmock.h>
#include <unistd.h>

#include <regex>
#include <utility>

#include "tests/support/sandbox.h"
#include "tests/unit/launch/environment.h"

namespace strobo::test {
namespace {

/// The command, and then the values of `shown`, after forwarding in an environment of `entries`. The collector
/// is written as /c.so.
std::string forwarded(const std::string& line, const std::string& entries = "", const std::string& shown = "") {
    const Sandbox box;
    run::Words command = split_words(line);
    box.write(command.front(), "");
    Environment environment("LD_PRELOAD=/libstrobo-preload.so STROBO_RUN=r " + entries);
    char** const ours = std::exchange(environ, environment.get());
    run::forward_variables(box.path() / command.front(), "/libstrobo-preload.so", command);
    std::string text;
    for (const std::string& word : command) text += word + " ";
    text += run::value_of(shown);
    environ = ours;
    return std::regex_replace(text, std::regex("libstrobo-preload"), "c");
}

TEST(Forwarding, OpenMpi4GetsTheVariablesInWhicheverWayTheUserHasChosen) {
    EXPECT_EQ(forwarded("orterun -x LD_PRELOAD=u.so a : b"),
              "orterun -x STROBO_RUN -x LD_PRELOAD=u.so:/c.so a : -x STROBO_RUN -x LD_PRELOAD b ");
    EXPECT_EQ(forwarded("orterun --mca mca_base_env_list A=1 a"),
              "orterun --mca mca_base_env_list A=1;LD_PRELOAD;STROBO_RUN a ");
    EXPECT_EQ(forwarded("orterun a", "OMPI_MCA_mca_base_env_list=A OMPI_MCA_mca_base_env_list_delimiter=+",
                        "OMPI_MCA_mca_base_env_list"),
              "orterun a A+LD_PRELOAD+STROBO_RUN");
}

TEST(Forwarding, OpenMpi5GetsEachVariableOnceForEachProgram) {
    EXPECT_EQ(forwarded("prte -x LD_PRELOAD=u.so a : b"),
              "prte -x STROBO_RUN -x LD_PRELOAD=u.so:/c.so a : -x STROBO_RUN -x LD_PRELOAD=u.so:/c.so b ");
    EXPECT_EQ(forwarded("prte a", "OMPI_MCA_mca_base_env_list=LD_PRELOAD=u.so", "OMPI_MCA_mca_base_env_list"),
              "prte -x STROBO_RUN -x LD_PRELOAD=u.so:/c.so a LD_PRELOAD=u.so");
}

TEST(Forwarding, ASettingThatTheUserGivesTheRanksStands) {
    EXPECT_EQ(forwarded("prte -x STROBO_RATE=9 a", "STROBO_RATE=5"),
              "prte -x STROBO_RUN -x LD_PRELOAD -x STROBO_RATE=9 a ");
    EXPECT_EQ(forwarded("srun --export=ALL,STROBO_RATE=9 a", "STROBO_RATE=5", "STROBO_RATE"),
              "srun --export=ALL,STROBO_RATE=9 a ");
}

TEST(Forwarding, HydraAndSrunAreLeftAloneUnlessTheyWouldDropTheVariables) {
    EXPECT_EQ(forwarded("mpiexec.hydra -n 2 a"), "mpiexec.hydra -n 2 a ");
    EXPECT_EQ(forwarded("mpiexec.hydra -genvnone -genv LD_PRELOAD u.so a"),
              "mpiexec.hydra -genv STROBO_RUN r -genvnone -genv LD_PRELOAD u.so:/c.so a ");
    EXPECT_EQ(forwarded("srun --export=ALL,A=1 a"), "srun --export=ALL,A=1 a ");
    EXPECT_EQ(forwarded("srun --export A a"), "srun --export A,LD_PRELOAD,STROBO_RUN a ");
    EXPECT_EQ(forwarded("srun a", "SLURM_EXPORT_ENV=NONE", "SLURM_EXPORT_ENV"),
              "srun --export=LD_PRELOAD,STROBO_RUN a NONE");
}

TEST(Forwarding, AProgramsArgumentsAreNeverTakenForTheLaunchersOptions) {
    for (const char* line :
         {"srun -lu ./a --export A", "srun -n2 --label sh --export=A", "srun -J sh --mem 1G sh --export A",
          "mpiexec.hydra -l sh -genvnone", "mpiexec.hydra -n 2 a -env LD_PRELOAD u.so", "mpirun -n 2 a -x LD_PRELOAD=u",
          "srun", "srun --export", "mpiexec.hydra -genv", "mpiexec.hydra -configfile", "mpiexec.hydra : :"}) {
        EXPECT_EQ(forwarded(line, "PATH=/bin"), line + std::string(" "));
    }
    EXPECT_EQ(forwarded("orterun --map-by sh --oversubscribe sh -x LD_PRELOAD=u", "PATH=/bin"),
              "orterun -x STROBO_RUN -x LD_PRELOAD --map-by sh --oversubscribe sh -x LD_PRELOAD=u ");
}

TEST(Forwarding, OtherLaunchersKeepTheUsersLibraryToo) {
    EXPECT_EQ(forwarded("mpiexec --env LD_PRELOAD=u.so a"), "mpiexec --env LD_PRELOAD=u.so:/c.so a ");
    EXPECT_EQ(forwarded("mpirun_rsh -np 2 LD_PRELOAD=u.so a"), "mpirun_rsh -np 2 LD_PRELOAD=u.so:/c.so a ");
}

}  // namespace
}  // namespace strobo::test
