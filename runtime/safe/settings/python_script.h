#pragma once

#include <span>

#include "runtime/safe/settings/words.h"

namespace strobo::settings {

/// Whether a program's or library's file has one of the names that Python's own have, such as python3.11.
inline bool is_python_name(std::string_view name) noexcept {
    if (name.starts_with("libpython") || name.starts_with("libpypy")) return true;
    for (const std::string_view stem : {"python", "pypy"}) {
        if (name.starts_with(stem)) return name.find_first_not_of("0123456789.td", stem.size()) == name.npos;
    }
    return false;
}

/// What users call the program of this command line: for Python, its script or module. Signal-safe.
template <typename Word>
std::string_view program_name(std::span<Word> command) noexcept {
    if (command.empty()) return {};
    const std::string_view program = base_name(command[0]);
    for (size_t at = 1; is_python_name(program) && at < command.size(); ++at) {
        std::string_view word = command[at];
        if (!word.starts_with('-')) {
            while (word.ends_with('/')) word.remove_suffix(1);
            return word.empty() ? program : base_name(word);
        }
        at += word == "--check-hash-based-pycs" ? 1 : 0;
        const size_t letter = word.starts_with("--") ? word.npos : word.find_first_of("cmWX");
        if (word == "-" || (letter != word.npos && word[letter] == 'c')) break;
        if (letter == word.npos) continue;
        const bool names_module = word[letter] == 'm';
        word.remove_prefix(letter + 1);
        if (word.empty() && ++at < command.size()) word = command[at];
        // mpi4py only starts the script that follows it.
        if (names_module && !word.empty() && !word.starts_with("mpi4py")) return word;
    }
    return program;
}

}  // namespace strobo::settings
