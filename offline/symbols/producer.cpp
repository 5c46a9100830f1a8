#include "offline/symbols/producer.h"

namespace strobo::symbols {

bool shows_no_optimisation(std::string_view producer) {
    // Link-time optimisation takes each function's level from the unit that it came from.
    if (producer.starts_with("GNU GIMPLE")) return false;
    if (const size_t last = producer.rfind(" -O"); last != std::string_view::npos) {
        const std::string_view option = producer.substr(last + 1);
        return option.substr(0, option.find(' ')) == "-O0";
    }
    // Other compilers optimise by default.
    const bool defaults_to_none =
        producer.starts_with("GNU C") || producer.starts_with("GNU Fortran") ||
        (producer.find("clang version") != std::string_view::npos && !producer.starts_with("AMD"));
    return defaults_to_none && producer.find(" -g") != std::string_view::npos;
}

}  // namespace strobo::symbols
