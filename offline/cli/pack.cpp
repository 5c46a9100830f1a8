#include <CLI/CLI.hpp>

#include "offline/cli/command.h"
#include "offline/pack/save.h"
#include "offline/stored_report/stored_report.h"

namespace strobo::cli {
namespace {

Action define_pack(CLI::App& command) {
    struct Paths {
        std::string profile, output;
    };
    auto paths = std::make_shared<Paths>();
    command.add_option("DIR", paths->profile, "A directory that 'strobo run' wrote, or one run's folder")->required();
    command.add_option("-o,--output", paths->output, "The archive to write")->type_name("FILE.strobo")->required();
    return [paths] {
        pack::check_destination(paths->output);
        pack::save(paths->profile, paths->output);
        stored_report::add_to(paths->output);
        return 0;
    };
}

const Command kPack("pack", "Write a profile as one file that reports anywhere, without the binaries", define_pack);

}  // namespace
}  // namespace strobo::cli
