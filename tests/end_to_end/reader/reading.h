#pragma once

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/support/sandbox.h"

namespace strobo::test {

/// Keeps both MPIs on this machine, whatever its number of cores.
constexpr char kLocalMpi[] =
    "export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1 "
    "OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_oob_tcp_if_include=lo OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader "
    "OMPI_MCA_orte_tmpdir_base=$PWD UCX_TLS=self,sm HYDRA_IFACE=lo; ";

class Reading : public testing::Test {
protected:
    /// Runs a command that has to succeed, with $src as the folder of this suite's programs.
    std::string sh(const std::string& command) const {
        const std::string programs = shell_word(source_dir() / "tests/programs");
        return box_.output_of(fmt::format("set -e; src={0}/reader; export CPATH={0}; {1}", programs, command));
    }

    /// Those of the rows that have time of their own.
    [[nodiscard]] std::vector<std::string> names_in(const std::string& arguments) const {
        std::vector<std::string> names;
        const nlohmann::json report = box_.report(arguments);
        for (const auto& row : report["rows"]) {
            if (row["self_seconds"] > 0) names.push_back(row["name"]);
        }
        return names;
    }

    Sandbox box_;
};

}  // namespace strobo::test
