#pragma once

#include "offline/archive/transfer.h"

namespace strobo::archive {

/// Loads the content of an archive of format 1 as today's model, with the same figures and names. It has no addresses
/// and no steps. Throws records::Damage, but what it returns still has to be validated.
profile::Profile load_format1(Reader& archive);

}  // namespace strobo::archive
