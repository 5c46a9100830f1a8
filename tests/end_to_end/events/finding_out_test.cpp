#include <fmt/core.h>

#include "tests/end_to_end/events/presets.h"

namespace strobo::test {
namespace {

using nlohmann::json;
using testing::HasSubstr;

#if defined(__x86_64__)
/// The start of a command line on which libpfm4 answers for that model.
std::string as_model(const std::string& pmu) {
    // A tree with one core PMU, so that a hybrid host makes no difference.
    return "mkdir -p bus/event_source/devices/cpu; echo 4 >bus/event_source/devices/cpu/type; "
           "STROBO_SYSFS=. LIBPFM_FORCE_PMU=" +
           pmu;
}

json expect_presets_of(const std::string& pmu, const Presets& expected, const std::string& table = "") {
    const Sandbox sandbox;
    sandbox.write("my table.csv", table);
    const std::string forced = as_model(pmu) + (table.empty() ? "" : " STROBO_PAPI_TABLE='my table.csv'");
    std::string natives;
    for (const auto& [preset, terms] : expected) {
        for (const auto& term : terms) natives += " " + term.second;
    }
    json listing = json::parse(sandbox.output_of(forced + " strobo events --format json '*p*'"));
    expect_presets(expected, listing, sandbox.output_of(forced + " pfm_encode" + natives));
    return listing;
}

TEST(Presets, OfIntelSkylakeServerHaveLibpfmsEncodings) {
    const json listing =
        expect_presets_of("skx", {{"PAPI_TOT_CYC", {{1, "CPU_CLK_THREAD_UNHALTED:THREAD_P"}}},
                                  {"PAPI_L2_TCM", {{1, "LONGEST_LAT_CACHE:REFERENCE"}}},
                                  {"PAPI_L1_TCM", {{1, "L1D:REPLACEMENT"}, {1, "L2_RQSTS:ALL_CODE_RD"}}},
                                  {"PAPI_L2_DCM", {{1, "LONGEST_LAT_CACHE:REFERENCE"}, {-1, "L2_RQSTS:CODE_RD_MISS"}}},
                                  {"PAPI_CA_SNP", {{1, "OFFCORE_RESPONSE_0:SNP_ANY"}}},
                                  {"PAPI_DP_OPS",
                                   {{1, "FP_ARITH:SCALAR_DOUBLE"},
                                    {2, "FP_ARITH:128B_PACKED_DOUBLE"},
                                    {4, "FP_ARITH:256B_PACKED_DOUBLE"},
                                    {8, "FP_ARITH:512B_PACKED_DOUBLE"}}}});
    EXPECT_EQ(row_named(listing, "fp-ops").at("terms").size(), 8);
    EXPECT_EQ(row_named(listing, "vector-fp-ops").at("terms").size(), 6);
}

TEST(Presets, OfAmdZen3HaveLibpfmsEncodingsOrTheKernelsGenericOnes) {
    const json listing = expect_presets_of(
        "amd64_fam19h_zen3", {{"PAPI_TOT_INS", {{1, "RETIRED_INSTRUCTIONS"}}},
                              {"PAPI_L2_DCM", {{1, "CORE_TO_L2_CACHEABLE_REQUEST_ACCESS_STATUS:LS_RD_BLK_C"}}},
                              {"fp-ops", {{1, "RETIRED_SSE_AVX_FLOPS:ANY"}}}});
    EXPECT_EQ(row_named(listing, "PAPI_L1_ICM").at("terms").at(0).at("native"), "L1-icache-load-misses");
    EXPECT_THAT(row_named(listing, "vector-fp-ops").at("refusal"), HasSubstr("PAPI defines no such event"));
    for (const char* preset : {"PAPI_VEC_INS", "PAPI_FP_INS", "PAPI_FML_INS"}) {
        EXPECT_THAT(row_named(listing, preset).at("refusal"), HasSubstr("counts operations and not instructions"));
    }
}

const char* const kNewerTable =
    "\xEF\xBB\xBF# A table as a later PAPI might have it\r\n"
    "CPU,icl\r\n"
    "#\r\n"
    "CPU,some_later_model\r\n"
    "PRESET,PAPI_DP_OPS,DERIVED_POSTFIX,N0|N1|8|*|+|,FP_ARITH:SCALAR_DOUBLE,FP_ARITH:512B_PACKED_DOUBLE\r\n"
    "PRESET, PAPI_SP_OPS, NOT_DERIVED, FP_ARITH:SCALAR_SINGLE, NOTE, \"scalars, for now\"\r\n"
    "PRESET,PAPI_VEC_INS,NOT_DERIVED,FP_ARITH:512B_PACKED_DOUBLE\r\n"
    "PRESET,PAPI_BRAND_NEW,NOT_DERIVED,L1D:REPLACEMENT\r\n"
    "cuda,GH100\r\n"
    "PRESET,PAPI_DP_OPS,NOT_DERIVED,of_a_gpu\r\n";

TEST(Presets, ComeFromANewerTableForTheCpusThatItKnows) {
    const json listing = expect_presets_of(
        "icl",
        {{"fp-ops",
          {{1, "FP_ARITH:SCALAR_DOUBLE"}, {8, "FP_ARITH:512B_PACKED_DOUBLE"}, {1, "FP_ARITH:SCALAR_SINGLE"}}}},
        kNewerTable);
    EXPECT_THAT(row_named(listing, "PAPI_VEC_INS").at("refusal"), HasSubstr("counts a fused multiply-add twice"));
    expect_presets_of("amd64_fam19h_zen3", {{"fp-ops", {{1, "RETIRED_SSE_AVX_FLOPS:ANY"}}}}, kNewerTable);

    const Sandbox sandbox;
    sandbox.write("table", kNewerTable);
    const std::string with_table = as_model("icl") + " STROBO_PAPI_TABLE=table ";
    const json added = json::parse(sandbox.output_of(with_table + "strobo events PAPI_BRAND_NEW --format json"));
    EXPECT_EQ(added.at("rows").at(0).at("terms").at(0).at("native"), "L1D:REPLACEMENT");
}

TEST(Presets, ARefusalSaysHowToGiveANewerTableAndWhatIsWrongWithOne) {
    const Sandbox sandbox;
    sandbox.write("notes", "cycles\n");
    const std::string preloaded =
        "STROBO_EVENTS=flops STROBO_OUTPUT=p LD_LIBRARY_PATH=" + shell_word(build_dir() / "lib") +
        " LD_PRELOAD=libstrobo-preload.so cat </dev/null";
    for (const std::string& command :
         {std::string("strobo run -e flops -o p -- true"), std::string("strobo stat -e flops -- true"), preloaded}) {
        const auto complaint = [&](const char* table) {
            return sandbox.run(fmt::format("{} STROBO_PAPI_TABLE={} {}", as_model("glm"), table, command)).err;
        };
        EXPECT_THAT(complaint(""), HasSubstr("set STROBO_PAPI_TABLE to the papi_events.csv of a newer PAPI"))
            << command;
        EXPECT_THAT(complaint("absent"), HasSubstr("STROBO_PAPI_TABLE's file 'absent': No such file")) << command;
        EXPECT_THAT(complaint("notes"), HasSubstr("'notes' is no table of presets")) << command;
    }
}
#endif

TEST(EventsCommand, SaysThatAnEventOpensExactlyWhenRunTakesIt) {
    const Sandbox sandbox;
    for (const char* wrapper : {"", "without_perf_event"}) {
        for (const char* name : {"page-faults", "task-clock", "cycles", "PAPI_L2_TCM", "r1c0:u"}) {
            const std::string listed =
                sandbox.output_of(fmt::format("{} strobo events {} --format json", wrapper, name));
            const json row = row_named(json::parse(listed), name);
            const Outcome run = sandbox.run(fmt::format("{} strobo run -e {} -o p -- true", wrapper, name));
            EXPECT_EQ(row.at("opens"), run.status == 0) << name << run;
            if (run.status != 0) {
                EXPECT_THAT(run.err, HasSubstr(row.at("refusal"))) << name;
            }
        }
    }
}

TEST(EventsCommand, MatchesPatternsAndSuggestsANameForAMisspeltOne) {
    const Sandbox sandbox;
    EXPECT_EQ(sandbox.output_of("strobo events 'M?*-FAULTS' | awk 'NR > 1 {print $1, $3}'"),
              "minor-faults yes\nmajor-faults yes\n");
    EXPECT_THAT(sandbox.output_of("strobo events 'waited for a disk'"), HasSubstr("major-faults"));
    EXPECT_THAT(sandbox.output_of("without_perf_event strobo events --available"),
                testing::AllOf(HasSubstr("context-switches"), testing::Not(HasSubstr("task-clock"))));
    EXPECT_THAT(sandbox.run("strobo events PAPI_TOT_CYCC").err, HasSubstr("Did you mean PAPI_TOT_CYC?"));
    EXPECT_THAT(sandbox.run("strobo events 'zz*'").err, HasSubstr("no event's name matches 'zz*'"));
}

TEST(InfoCommand, AgreesWithLscpuAndSaysWhatAFilterTakesAway) {
    const Sandbox sandbox;
    const json info = json::parse(sandbox.output_of("strobo info --format json"));
    const auto distinct = [&](const char* column) {
        return std::stoi(sandbox.output_of(fmt::format("lscpu -p={} | grep -v '#' | sort -u | wc -l", column)));
    };
    EXPECT_EQ(info.at("threads"), distinct("cpu"));
    EXPECT_EQ(info.at("cores"), distinct("socket,core"));
    EXPECT_THAT(sandbox.output_of("lscpu"), HasSubstr(info.at("cpu").at("vendor")));
    EXPECT_EQ("strobo " + info.at("version").get<std::string>() + "\n", sandbox.output_of("strobo --version"));

    const json filtered = json::parse(sandbox.output_of("without_perf_event strobo info --format json"));
    EXPECT_EQ(filtered.at("perf_event"), false);
    EXPECT_LE(filtered.at("highest_rate"), 1000);
    EXPECT_THAT(filtered.at("advice").dump(), HasSubstr("container's filter"));
    EXPECT_THAT(sandbox.output_of("strobo info --errors"), HasSubstr("2  STROBO_ERROR_UNMATCHED_END"));
}

}  // namespace
}  // namespace strobo::test
