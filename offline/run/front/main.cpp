// The `strobo` that users start. It does `run` itself, and hands any other command to a second program, whose libraries
// take longer to load than everything that `run` does.

#include <unistd.h>

#include <system_error>

#include "offline/run/installation.h"
#include "offline/run/launch.h"
#include "offline/run/refusal.h"

int main(int argc, char** argv) {
    using namespace strobo::run;
    try {
        if (argc > 1 && std::string_view(argv[1]) == "run") {
            const Options options = parse_options({argv + 1, argv + argc});
            if (!options.help) return launch(options);
        }
        if (argc > 1 && std::string_view(argv[1]) == "forward") return forward({argv + 2, argv + argc});
        const std::string commands = installed(kCommandsName);
        execv(commands.c_str(), argv);
        throw std::system_error(errno, std::generic_category(), commands);
    } catch (const Refusal& refusal) {
        return refusal.tell();
    } catch (const std::exception& error) {
        return Refusal(Refusal::Scope::host, error.what()).tell();
    }
}
