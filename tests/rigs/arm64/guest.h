#pragma once

#include <gmock/gmock.h>

#include "tests/support/sandbox.h"

namespace strobo::test {

/// What the scripts of guest/checks left behind. A name starts with the script's, as in "user_reads/info.json".
class Arm64 : public testing::Test {
protected:
    void SetUp() override {
        if (!std::filesystem::exists(out_)) GTEST_SKIP() << "the guest has not run; ctest -R Arm64 boots it";
    }

    [[nodiscard]] std::string text_of(const std::string& name) const { return sandbox_.read(checked(name)); }
    [[nodiscard]] nlohmann::json json_of(const std::string& name) const { return nlohmann::json::parse(text_of(name)); }
    /// The host's report of a profile that the guest took.
    [[nodiscard]] nlohmann::json report_of(const std::string& name, const std::string& options = "") const {
        return sandbox_.report(shell_word(checked(name)) + " " + options);
    }

private:
    [[nodiscard]] std::filesystem::path checked(const std::string& name) const {
        const std::filesystem::path script = out_ / *std::filesystem::path(name).begin();
        EXPECT_EQ(sandbox_.read(script / "status"), "0\n") << script << ": " << sandbox_.read(script / "log");
        return out_ / name;
    }

    std::filesystem::path out_ = build_dir() / "tests/arm64/out";
    Sandbox sandbox_;
};

}  // namespace strobo::test
