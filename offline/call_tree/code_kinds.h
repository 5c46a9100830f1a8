#pragma once
// What the names of modules and functions say about their code. This is worked out once, as a profile is built, so that
// no view has to tell anything by a name.

#include <string_view>

#include "offline/profile/profile.h"

namespace strobo::call_tree {

/// A program is the user's own wherever it is installed, unless it is an interpreter. A library is theirs if it is not
/// a known one, and is neither the system's nor an installed package's. application_libraries.h adds to those.
profile::CodeKind kind_of_module(const profile::Module& module);
/// Whether it is a library of the kind `other` that no rule knows by its name.
bool is_unknown_library(const profile::Module& module);
/// "libgomp" for "libgomp-a34b3233.so.1".
std::string_view stem_of_library(std::string_view file_name);

/// Sets the function's kind and flags. Its module, whose kind is set, and its file are in `profile`.
void classify(profile::Function& function, const profile::Profile& profile);

/// By the names that OpenMP runtimes reserve, which also finds one that is linked statically.
bool is_of_openmp_runtime(std::string_view function);

}  // namespace strobo::call_tree
