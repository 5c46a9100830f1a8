#include <CLI/CLI.hpp>
#include <nlohmann/json.hpp>

#include "offline/cli/command.h"
#include "offline/inventory/inventory.h"

namespace strobo::cli {
namespace {

struct InventoryOptions {
    std::string format = "text";
    inventory::EventQuery query;
    bool errors = false;
};

std::shared_ptr<InventoryOptions> inventory_options(CLI::App& command) {
    auto options = std::make_shared<InventoryOptions>();
    command.add_option("--format", options->format, "How to print it")
        ->transform(CLI::IsMember({"text", "json"}, CLI::ignore_case));
    return options;
}

Action define_events(CLI::App& command) {
    const auto options = inventory_options(command);
    command.add_option("PATTERN", options->query.pattern,
                       "Part of a name or description, or a shell pattern for names");
    command.add_flag("--available", options->query.only_available, "Only the events that open here");
    return [options] {
        table::write_output("", options->format == "json"
                                    ? inventory::events_json(options->query)
                                    : inventory::events_text(options->query, table::style_for("")));
        return 0;
    };
}

std::string errors_output(bool json) {
    const table::Table errors = inventory::error_table();
    return json ? table::json_text({{"schema", 1}, {"rows", table::to_json(errors)}}) : table::to_text(errors);
}

Action define_info(CLI::App& command) {
    const auto options = inventory_options(command);
    command.add_flag("--errors", options->errors, "List libstrobo's error codes instead");
    return [options] {
        const bool json = options->format == "json";
        if (options->errors) {
            table::write_output("", errors_output(json));
        } else {
            table::write_output("", json ? inventory::info_json() : inventory::info_text());
        }
        return 0;
    };
}

const Command kEventsCommand("events", "List the events, and whether each opens here", define_events);
const Command kInfoCommand("info", "Describe this machine and what can be measured on it", define_info);

}  // namespace
}  // namespace strobo::cli
