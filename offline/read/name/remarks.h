#pragma once
// What a process has to tell the reader of a report.

#include "offline/profile/profile.h"
#include "offline/records/recording.h"

namespace strobo::read {

void add_once(std::vector<std::string>& texts, const std::string& text);
/// The sentence for a write that failed with this errno.
std::string unwritten_part(int error);
void add_remarks(const records::Recording& recording, profile::Run& run);

}  // namespace strobo::read
