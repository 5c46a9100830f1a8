#include "offline/run/options.h"

#include <getopt.h>

#include <algorithm>

#include "offline/run/refusal.h"

namespace strobo::run {
namespace {

/// getopt's code for an option without a letter is this plus its index.
constexpr int kFirstLongCode = 256;

int code_of(const OptionSpec& spec) {
    return spec.letter != 0 ? spec.letter : kFirstLongCode + static_cast<int>(&spec - kOptions.data());
}

[[noreturn]] void refuse_usage(const std::string& cause) {
    throw Refusal(Refusal::Scope::job, cause + ". See 'strobo run --help'.");
}

}  // namespace

void Options::set(const OptionSpec& option, const std::string& value) {
    if (option.variable == nullptr) {
        report = true;
        return;
    }
    if (option.value_name != nullptr && (value.empty() || value == "--")) {
        refuse_usage(std::string("--") + option.name + " needs a value");
    }
    const auto earlier = std::ranges::find_if(variables, [&](const auto& set) { return set.first == option.variable; });
    if (earlier != variables.end() && earlier->first == settings::kEventsVariable) {
        earlier->second += "," + value;
    } else {
        const char* flag = std::string_view(option.name).starts_with("no-") ? "0" : "1";
        variables.emplace_back(option.variable, option.value_name == nullptr ? flag : value);
    }
}

Options parse_options(std::span<char*> arguments) {
    std::string letters = "+:h";
    std::vector<option> names = {{"help", no_argument, nullptr, 'h'}};
    for (const OptionSpec& spec : kOptions) {
        names.push_back(
            {spec.name, spec.value_name != nullptr ? required_argument : no_argument, nullptr, code_of(spec)});
        if (spec.letter != 0) letters += {spec.letter, ':'};
    }
    names.push_back({});

    Options options;
    optind = 1;
    for (;;) {
        const int at = optind;
        const int code =
            getopt_long(static_cast<int>(arguments.size()), arguments.data(), letters.c_str(), names.data(), nullptr);
        if (code == -1) break;
        if (code == 'h') return {.help = true};
        if (code == ':') refuse_usage(std::string(arguments[at]) + " needs a value");
        const auto* spec =
            std::ranges::find_if(kOptions, [&](const OptionSpec& each) { return code_of(each) == code; });
        if (spec == kOptions.end()) refuse_usage("unknown option " + in_quotes(arguments[at]));
        options.set(*spec, optarg != nullptr ? optarg : "");
    }
    options.command.assign(arguments.begin() + optind, arguments.end());
    if (options.command.empty()) refuse_usage("no program to run: name it after '--'");
    return options;
}

}  // namespace strobo::run
