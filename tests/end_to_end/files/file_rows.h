#pragma once

#include <gmock/gmock.h>

#include "tests/support/sandbox.h"

namespace strobo::test {

class FileRows : public testing::Test {
protected:
    using Json = nlohmann::json;

    /// Profiles the command into p, and gives its stdout.
    std::string profile(const std::string& command) {
        std::string output = sandbox.output_of("rm -rf p; strobo run -o p -- " + command);
        report = sandbox.report("p --by file");
        return output;
    }
    [[nodiscard]] std::string path_of(const std::string& name) const {
        return name.starts_with('[') ? name : (std::filesystem::canonical(sandbox.path()) / name).string();
    }
    [[nodiscard]] Json row(const std::string& name) const { return row_named(report, path_of(name)); }
    /// Reads, bytes read, writes and bytes written.
    [[nodiscard]] Json figures(const std::string& name) const {
        const Json found = row(name);
        return {found["reads"], found["read_bytes"], found["writes"], found["written_bytes"]};
    }

    Sandbox sandbox;
    Json report;
};

}  // namespace strobo::test
