#pragma once

#include <map>
#include <set>

#include "offline/records/recording.h"
#include "offline/symbols/site.h"
#include "runtime/safe/format/python.h"

namespace strobo::read {

/// Names Python's frames. Each source file is a module.
class PythonSites {
public:
    /// Lasts as long as this object. Null for a frame that is only the interpreter's own device.
    const symbols::Site* site_of(const records::Python& python, format::PythonFrame frame);

private:
    const profile::Module& module_of(const std::string& file);

    std::map<std::string, profile::Module> modules_;
    std::set<symbols::Site> sites_;
};

/// Puts folders before the names of files that would have the same one.
void tell_python_files_apart(profile::Profile& profile);

/// Empty unless the process ran a Python whose frames could not be read.
std::string note_of_unread_python(const records::Recording& recording);

}  // namespace strobo::read
