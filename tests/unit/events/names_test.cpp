#include <gmock/gmock.h>

#include "runtime/hosted/events/catalog.h"
#include "runtime/hosted/events/modifiers.h"
#include "runtime/hosted/events/planning.h"
#include "runtime/hosted/events/precision.h"
#include "runtime/hosted/machine/machine.h"
#include "runtime/hosted/machine/text.h"
#include "runtime/safe/perf/plan.h"
#include "tests/support/sandbox.h"

namespace strobo::events {
namespace {

using perf::Modes;
using testing::ElementsAre;
using testing::HasSubstr;

template <typename Action>
std::string complaint_of(Action action) try {
    action();
    return "no error";
} catch (const EventError& error) {
    return error.what();
}

Request named(const char* name) { return {name, name}; }

TEST(EventList, SpacesCommasRepeatsAndBracesMakeNoDifference) {
    for (const char* list : {"cycles,cs", " cycles , cs ,", "cycles cs\r\n", "{cycles,cs}", "cycles,,cs,CYCLES",
                             "\uFEFFcycles\u00A0cs # why"}) {
        EXPECT_THAT(parse_event_list(list), ElementsAre(named("cycles"), named("cs"))) << list;
    }
}

TEST(EventList, KeepsThePmuTermsOfOneEventTogether) {
    EXPECT_THAT(parse_event_list("cpu/event=0x3c, umask=1/u,cs"),
                ElementsAre(named("cpu/event=0x3c,umask=1/u"), named("cs")));
}

TEST(EventList, FileTakesNamesAndLabelledHexInEveryUsualSpelling) {
    for (const char* line : {"L2 miss 24 3f", "L2 miss\t0x24\t0x3F", "\"L2 miss\",24H,3FH", " L2 miss;24;3f; # note"}) {
        const std::string text =
            std::string("\xEF\xBB\xBFsep=;\r\n# mine\r\nEvent name;Code;Umask\r\n\r\ncycles,\r\n") + line;
        EXPECT_THAT(parse_event_file(text, "f"), ElementsAre(named("cycles"), Request{"L2 miss", "r3f24"})) << line;
    }
}

TEST(EventList, ALabelMayHoldASlashOrAWordThatReadsAsHex) {
    const std::pair<const char*, const char*> cases[] = {{"hits/misses 24 3f", "hits/misses"},
                                                         {"FP add 0x24 0x3f", "FP add"},
                                                         {"port 0,24,3f", "port 0"},
                                                         {"\"port 0\" 24 3f", "port 0"}};
    for (const auto& [line, label] : cases) {
        EXPECT_THAT(parse_event_file(line, "f"), ElementsAre(Request{label, "r3f24"})) << line;
    }
}

TEST(EventList, FileErrorsNameTheLineAndTheCause) {
    const std::pair<std::string, const char*> cases[] = {
        {"cycles\r\n\r\nmiss 24\n", "line 3 of the event file 'f': expected"},
        {"miss 24 3f 01", "'label event umask'"},
        {"miss,24,3f,01", "'label event umask'"},
        {"miss 0x24 0x3f 0x01", "'label event umask'"},
        {"miss 24 100", "too large"},
        {"x 24 01\nX 24 02", "both called 'X'"},
        {"# nothing\n", "names no event"},
        {std::string("\xFF\xFEx\0", 4), "UTF-16"},
        {std::string(2 << 20, '\n'), "over 1 MiB"},
    };
    for (const auto& one : cases) {
        EXPECT_THAT(complaint_of([&] { parse_event_file(one.first, "f"); }), HasSubstr(one.second));
    }
    EXPECT_THAT(complaint_of([] { parse_event_list("@/no/such file"); }), HasSubstr("'/no/such file': No such file"));
}

class SysfsTree : public testing::Test {
protected:
    void add_pmu(const std::string& name, const std::map<std::string, std::string>& files) {
        for (const auto& [file, text] : files) add("bus/event_source/devices/" + name + "/" + file, text);
    }
    void add(const std::filesystem::path& file, const std::string& text) {
        std::filesystem::create_directories((tree.path() / file).parent_path());
        tree.write(file, text + "\n");
    }
    void add_amd_core() {
        add_pmu("cpu", {{"type", "4"},
                        {"format/event", "config:0-7,32-35"},
                        {"format/umask", "config:8-15"},
                        {"format/edge", "config:18"},
                        {"format/ldlat", "config1:0-15"},
                        {"events/mem-loads", "event=0xcd,umask=0x1,ldlat=3"},
                        {"events/needy", "event=0x1,umask=?"}});
    }
    [[nodiscard]] Event resolve(const std::string& name) const { return Catalog(tree.path()).resolve(name); }
    [[nodiscard]] perf::Encoding encoding(const std::string& name) const {
        return resolve(name).terms.at(0).parts.at(0).encoding;
    }
    [[nodiscard]] std::vector<std::string> columns(const std::string& list) const {
        std::vector<std::string> names;
        for (const Event& event : Catalog(tree.path()).resolve_all(parse_event_list(list))) names.push_back(event.name);
        return names;
    }
    [[nodiscard]] std::string complaint(const std::string& name) const {
        return complaint_of([&] { static_cast<void>(resolve(name)); });
    }

    test::Sandbox tree;
};

TEST_F(SysfsTree, GenericNamesHaveTheKernelsEncodings) {
    add_amd_core();
    EXPECT_EQ(encoding("Branch-Misses"), perf::hardware_event(PERF_COUNT_HW_BRANCH_MISSES));
    EXPECT_EQ(encoding("llc-store-misses").config, 0x10102);
    EXPECT_EQ(encoding("L1-dcache-misses"), encoding("L1-dcache-load-misses"));
    EXPECT_EQ(encoding("dTLB-prefetches").config, 0x203);
    EXPECT_EQ(encoding("r1A8:k"), (perf::Encoding{PERF_TYPE_RAW, 0x1a8, 0, 0, Modes::kernel, 0, true}));
    EXPECT_EQ(encoding("cycles:upp").precise, 2);
    EXPECT_EQ(resolve("Faults").name, "Faults");
    EXPECT_EQ(resolve("faults:uk").usage, perf::Usage::faults);
    EXPECT_EQ(resolve("faults:u").usage, perf::Usage::none);
}

TEST_F(SysfsTree, AGroupsModifiersGoToEachOfItsEvents) {
    add_amd_core();
    tree.write("file", "{cycles,\r\n  faults}:u # both\r\n");
    for (const std::string& list : {std::string("{cycles,faults}:u"), std::string(" { cycles , faults, } : u ,"),
                                    std::string("'{cycles,faults}:uS'"), std::string("{cycles}:u,{faults}:W:u"),
                                    std::string("{cycles:u,faults:u}:u"), std::string("{cycles:u,faults:u}:W"),
                                    std::string("{cycles,faults}:u,CYCLES:u"), "@" + (tree.path() / "file").string()}) {
        std::vector<std::string> names = columns(list);
        for (std::string& name : names) name = machine::lower_case(name);
        EXPECT_THAT(names, ElementsAre("cycles:u", "faults:u")) << list;
    }
    EXPECT_THAT(columns("r1,{cycles,r2:k,cpu/event=1,umask=2/}:up,r3"),
                ElementsAre("r1", "cycles:up", "r2:kup", "cpu/event=1,umask=2/up", "r3"));
    EXPECT_THAT(columns("{cycles}:u,{cycles}:k,cycles"), ElementsAre("cycles:u", "cycles:k", "cycles"));
    EXPECT_THAT(columns("{ipc,cs}:k"), ElementsAre("cycles:k", "instructions:k", "cs"));
    EXPECT_THAT(columns("default:u"), ElementsAre("page-faults:u", "context-switches", "cycles:u", "instructions:u"));

    const auto events = Catalog(tree.path()).resolve_all(parse_event_list("{r1,r2:u}:k,r3,{r4}"));
    EXPECT_EQ(events.at(0).terms[0].parts[0].encoding.modes, Modes::kernel);
    EXPECT_EQ(events.at(1).terms[0].parts[0].encoding.modes, Modes::both);
    EXPECT_EQ(std::tuple(events[0].group, events[1].group, events.at(2).group, events.at(3).group),
              std::tuple(1, 1, 0, 2));
}

TEST_F(SysfsTree, ModifiersThatLeaveTheCountAsItIsAreTakenAndTheOthersRefused) {
    add_amd_core();
    EXPECT_EQ(encoding("cycles:uD"), encoding("cycles:u"));
    EXPECT_EQ(encoding("cycles:H"), encoding("cycles"));
    EXPECT_EQ(encoding("cpu/event=1/ukh"), encoding("cpu/event=1/uk"));
    EXPECT_EQ(encoding("CYCLES:U"), encoding("cycles:u"));
    EXPECT_EQ(encoding("cycles:P").precise, 3);
    EXPECT_THAT(complaint("cycles:G"), HasSubstr("a guest's or a hypervisor's"));
    EXPECT_THAT(complaint("cycles:h"), HasSubstr("a guest's or a hypervisor's"));
    EXPECT_THAT(complaint_of([&] { return columns("{cycles,cs}:x"); }), HasSubstr("':x' is no modifier"));
    EXPECT_THAT(complaint_of([&] { return columns("cycles,cs}:u"); }), HasSubstr("closes no group"));
    std::string umask = "L2_LINES_IN:S:uD";
    EXPECT_EQ(take_modifiers(umask), "uD");
    EXPECT_EQ(umask, "L2_LINES_IN:S");
}

TEST(Precision, FallsToWhatTheCoresOwnCountersGive) {
    perf::Encoding cycles = perf::hardware_event(PERF_COUNT_HW_CPU_CYCLES);
    cycles.precise = 3;
    const auto amd = [](const perf_event_attr& attributes) {
        const bool has_exclude_bit = attributes.exclude_user || attributes.exclude_kernel || attributes.exclude_hv;
        return attributes.precise_ip == 0 || (attributes.precise_ip <= 2 && !has_exclude_bit);
    };
    const auto intel = [](const perf_event_attr& attributes) { return attributes.freq && attributes.precise_ip <= 2; };
    for (const Modes modes : {Modes::unspecified, Modes::both}) {
        cycles.modes = modes;
        EXPECT_EQ(usable_precision(cycles, amd), 0);
        EXPECT_EQ(usable_precision(cycles, intel), 2);
    }
    cycles.precise = 1;
    EXPECT_EQ(usable_precision(cycles, intel), 1);
}

TEST_F(SysfsTree, TermsAreSpreadOverTheBitsThatTheFormatNames) {
    add_amd_core();
    EXPECT_EQ(encoding("CPU/Event=0x18F,umask=2,edge/").config, 0x10004028f);
    EXPECT_EQ(encoding("cpu/mem-loads,ldlat=30/k"), (perf::Encoding{4, 0x1cd, 30, 0, Modes::kernel, 0, true}));
    EXPECT_EQ(encoding("mem-loads").config1, 3);
    EXPECT_EQ(encoding("cpu/needy,umask=5/").config, 0x501);
    EXPECT_EQ(resolve("cpu/event=1,name=Mine/").name, "Mine");
}

TEST_F(SysfsTree, WrongNamesAreRefusedWithTheWayOut) {
    add_amd_core();
    EXPECT_THAT(complaint("PAPI_TOT_CYCC"), HasSubstr("Did you mean PAPI_TOT_CYC?"));
    EXPECT_THAT(complaint("isntructions:u"), HasSubstr("Did you mean instructions?"));
    EXPECT_THAT(complaint("l2_tcm"), HasSubstr("Did you mean PAPI_L2_TCM?"));
    EXPECT_THAT(complaint("cpu/mem-load/"), HasSubstr("Did you mean cpu/mem-loads/?"));
    EXPECT_EQ(complaint("\x1b[2Jqqqq"), "unknown event '?[2Jqqqq'. 'strobo events' lists them.");
    EXPECT_THAT(complaint("cpu/evnt=1/"), HasSubstr("has no term 'evnt'. It has edge, event,"));
    EXPECT_THAT(complaint("cpu/umask=0x100/"), HasSubstr("no room"));
    EXPECT_THAT(complaint("cpu/umask=ff/"), HasSubstr("Hex starts with 0x"));
    EXPECT_THAT(complaint("cpu/needy/"), HasSubstr("needs a value for the term 'umask'"));
    EXPECT_THAT(complaint("cs:u"), HasSubstr("one mode alone"));
}

TEST_F(SysfsTree, AnUnknownNameInAFileIsRefusedWithItsLine) {
    EXPECT_THAT(complaint_of([&] { return Catalog(tree.path()).resolve_all(parse_event_file("cs\nMy title\n", "f")); }),
                HasSubstr("line 2 of the event file 'f': unknown event 'My'"));
}

TEST_F(SysfsTree, AnUncoreEventHasEveryBoxWithItsScaleAndCpus) {
    for (const int box : {0, 2, 10}) {
        add_pmu("uncore_imc_" + std::to_string(box), {{"type", std::to_string(20 + box)},
                                                      {"cpumask", "0,24"},
                                                      {"format/event", "config:0-7"},
                                                      {"events/cas_count_read", "event=0x04"},
                                                      {"events/cas_count_read.scale", "6.103515625e-5"},
                                                      {"events/cas_count_read.unit", "MiB"}});
    }
    add_pmu("uncore_imc_free_running_0", {{"type", "40"}, {"cpumask", "0"}});
    const Event event = resolve("imc/cas_count_read/");
    EXPECT_EQ(event.unit, "MiB");
    EXPECT_EQ(event.terms.at(0).weight, 64.0 / (1 << 20));
    ASSERT_EQ(event.terms[0].parts.size(), 3);
    EXPECT_EQ(event.terms[0].parts[2].encoding, (perf::Encoding{30, 4, 0, 0, Modes::both}));
    EXPECT_THAT(event.terms[0].parts[2].cpus, ElementsAre(0, 24));
    EXPECT_EQ(resolve("uncore_imc_2/cas_count_read/").terms[0].parts.size(), 1);
}

TEST_F(SysfsTree, AHybridCpuCountsOnBothPmus) {
    add_pmu("cpu_core", {{"type", "4"}, {"cpus", "0-15"}, {"format/event", "config:0-7"}});
    add_pmu("cpu_atom", {{"type", "10"}, {"cpus", "16-23"}});
    for (const char* name : {"instructions", "PAPI_TOT_INS"}) {
        const Term term = resolve(name).terms.at(0);
        ASSERT_EQ(term.parts.size(), 2);
        EXPECT_EQ(term.parts[0].encoding.config, 0x400000001);
        EXPECT_EQ(term.parts[1].encoding.config, 0xa00000001);
        EXPECT_FALSE(term.partial);
    }
    EXPECT_EQ(resolve("rc0").terms[0].parts.at(1).encoding.type, 10);
    EXPECT_TRUE(resolve("cpu_core/event=0xc0/").terms[0].partial);
}

TEST_F(SysfsTree, SetsExpandWithoutRepeatsAndTheLimitIs32) {
    add_amd_core();
    EXPECT_THAT(columns("IPC,branch,cycles"), ElementsAre("cycles", "instructions", "branches", "branch-misses"));
    std::string list;
    for (int number = 1; number <= 32; ++number) list += "r" + std::to_string(number) + ",";
    EXPECT_EQ(Catalog(tree.path()).resolve_all(parse_event_list(list)).size(), 32);
    EXPECT_THAT(complaint_of([&] { return Catalog(tree.path()).resolve_all(parse_event_list(list + "cs")); }),
                HasSubstr("the limit is 32"));
}

TEST_F(SysfsTree, TopologyCountsWhatIsOnline) {
    add("devices/system/cpu/online", "0-1,4-5");
    add("devices/system/node/online", "0-3");
    for (const int cpu : {0, 1, 4, 5}) {
        const std::string folder = "devices/system/cpu/cpu" + std::to_string(cpu) + "/topology/";
        add(folder + "physical_package_id", cpu % 2 == 0 ? "0" : "1");
        add(folder + "thread_siblings_list", cpu % 2 == 0 ? "0,4" : "1,5");
    }
    const machine::Topology topology = machine::read_topology(tree.path());
    EXPECT_EQ(std::tuple(topology.cpus.size(), topology.cores, topology.sockets, topology.numa_nodes),
              std::tuple(4, 2, 2, 4));
    EXPECT_EQ(std::tuple(topology.cpus[3].number, topology.cpus[3].core, topology.cpus[3].socket), std::tuple(5, 1, 1));
}

TEST(Plan, ForNoneHasNoColumns) {
    for (const char* list : {"none", " NONE ,", "None none\r\n", "\"none\""}) {
        const auto plan = std::make_unique<perf::Plan>();
        plan->column_count = 1;
        ASSERT_TRUE(perf::read_plan(plan_for_collector(list), list, *plan)) << list;
        EXPECT_EQ(plan->column_count + plan->source_count + plan->counter_count + plan->term_count, 0) << list;
    }
}

TEST(Plan, HoldsOnlyForItsOwnListAndOnlyWhole) {
    const std::string text = plan_for_collector("Faults,cs,page-faults");
    const auto plan = std::make_unique<perf::Plan>();
    ASSERT_TRUE(perf::read_plan(text, "Faults,cs,page-faults", *plan));
    EXPECT_STREQ(plan->names[0], "Faults");
    EXPECT_EQ(std::tuple(plan->column_count, plan->source_count, plan->counter_count), std::tuple(3, 2, 1));
    EXPECT_FALSE(perf::read_plan(text, "cs", *plan));
    for (size_t length = 0; length < text.size(); ++length) {
        EXPECT_FALSE(perf::read_plan(text.substr(0, length), "Faults,cs,page-faults", *plan)) << length;
    }
}

}  // namespace
}  // namespace strobo::events
