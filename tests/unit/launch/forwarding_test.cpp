#include "offline/run/forwarding.h"

#include <gmock/gmock.h>
#include <unistd.h>

#include <utility>

#include "tests/support/sandbox.h"
#include "tests/unit/launch/environment.h"

namespace strobo::test {
namespace {

/// The command, and then the values of `shown`, after forwarding in an environment of `entries`.
std::string forwarded(const std::string& line, const std::string& entries = "", const std::string& shown = "") {
    const Sandbox box;
    run::Words command = split_words(line);
    box.write(command.front(), "");
    Environment environment("LD_PRELOAD=/c.so STROBO_RUN=r " + entries);
    char** const ours = std::exchange(environ, environment.get());
    run::forward_variables(box.path() / command.front(), "/c.so", command);
    std::string text;
    for (const std::string& word : command) text += word + " ";
    text += run::value_of(shown);
    environ = ours;
    return text;
}

TEST(Forwarding, OpenMpiGetsTheVariablesInWhicheverWayTheUserHasChosen) {
    EXPECT_EQ(forwarded("orterun -x LD_PRELOAD=u.so a : b"),
              "orterun -x LD_PRELOAD -x STROBO_RUN -x LD_PRELOAD=u.so:/c.so a : -x LD_PRELOAD -x STROBO_RUN b ");
    EXPECT_EQ(forwarded("orterun --mca mca_base_env_list A=1 a"),
              "orterun --mca mca_base_env_list A=1;LD_PRELOAD;STROBO_RUN a ");
    EXPECT_EQ(forwarded("orterun a", "OMPI_MCA_mca_base_env_list=A OMPI_MCA_mca_base_env_list_delimiter=+",
                        "OMPI_MCA_mca_base_env_list"),
              "orterun a A+LD_PRELOAD+STROBO_RUN");
}

TEST(Forwarding, HydraAndSrunAreLeftAloneUnlessTheyWouldDropTheVariables) {
    EXPECT_EQ(forwarded("mpiexec.hydra -n 2 a"), "mpiexec.hydra -n 2 a ");
    EXPECT_EQ(forwarded("mpiexec.hydra -genvnone -genv LD_PRELOAD u.so a"),
              "mpiexec.hydra -genv STROBO_RUN r -genvnone -genv LD_PRELOAD u.so:/c.so a ");
    EXPECT_EQ(forwarded("srun --export=ALL,A=1 a"), "srun --export=ALL,A=1 a ");
    EXPECT_EQ(forwarded("srun --export A a"), "srun --export A,LD_PRELOAD,STROBO_RUN a ");
    EXPECT_EQ(forwarded("srun a", "SLURM_EXPORT_ENV=NONE", "SLURM_EXPORT_ENV"), "srun a LD_PRELOAD,STROBO_RUN");
}

}  // namespace
}  // namespace strobo::test
