#pragma once

#include "collector/messages/routes.h"

namespace strobo::messages {

/// Makes the call that the code at `caller` meant to make, and counts it. It is not noexcept, since the program's error
/// handler may throw through it.
int intercept(Export& wrapper, const void* caller, Words& words);

/// Counts a blocking send that has returned.
void count_send(const Route& route, const Call& call, int result) noexcept;

}  // namespace strobo::messages
