#pragma once

#include <gmock/gmock.h>

#include <map>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "tests/support/sandbox.h"

namespace strobo::test {

/// By preset, the weight and the native name of each term.
using Presets = std::map<std::string, std::vector<std::pair<double, std::string>>>;

/// `listing` is from `strobo events`, and `encodings` is what pfm_encode printed for the same PMU.
inline void expect_presets(const Presets& expected, const nlohmann::json& listing, const std::string& encodings) {
    for (const auto& [preset, terms] : expected) {
        const nlohmann::json found = row_named(listing, preset).at("terms");
        ASSERT_EQ(found.size(), terms.size()) << preset;
        for (size_t index = 0; index < terms.size(); ++index) {
            const nlohmann::json encoding = found[index].at("encodings").at(0);
            EXPECT_EQ(found[index].at("weight"), terms[index].first) << preset;
            const std::string line = terms[index].second + " " + encoding.at("config").get<std::string>() + " " +
                                     encoding.at("config1").get<std::string>() + "\n";
            EXPECT_THAT(encodings, testing::HasSubstr(line)) << preset;
        }
    }
}

}  // namespace strobo::test
