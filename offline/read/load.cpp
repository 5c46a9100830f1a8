#include "offline/read/load.h"

#include <stdexcept>

namespace strobo::read {

profile::Profile load(const std::filesystem::path&, const Options&) {
    throw std::runtime_error("this build can't read profiles yet");
}

}  // namespace strobo::read
