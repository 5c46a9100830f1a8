#pragma once

#include <functional>
#include <map>
#include <string>

namespace CLI {
class App;
}

namespace strobo::cli {

/// Does a command's work once its options are parsed, and returns the exit status.
/// An exception's text is shown to the user after "strobo: ", so it names the cause and the way out.
using Action = std::function<int()>;

/// A subcommand of `strobo`. Defining one at namespace scope is all it takes to add it.
struct Command {
    /// Declares the options on the subcommand.
    using Define = Action (*)(CLI::App& command);

    Command(const char* name, const char* description, Define definition) noexcept;

    const char* summary;
    Define define;
};

std::map<std::string, const Command*>& commands();

}  // namespace strobo::cli
