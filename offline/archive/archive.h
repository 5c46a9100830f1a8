#pragma once
// A profile as one file that needs no binaries. docs/reference/format.md describes it.

#include <istream>
#include <string>

#include "offline/profile/profile.h"

namespace strobo::archive {

/// The archive's bytes.
std::string pack(const profile::Profile& profile);

struct NotAnArchive : std::exception {};

/// Throws NotAnArchive, records::NewerFormat or records::Damage. What it returns keeps every promise of profile.h.
profile::Profile unpack(std::istream& file);

}  // namespace strobo::archive
