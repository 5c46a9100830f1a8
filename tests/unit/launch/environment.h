#pragma once

#include <sstream>
#include <string>
#include <vector>

#include "offline/run/environment.h"

namespace strobo::test {

inline run::Words split_words(const std::string& text, char separator = ' ') {
    std::istringstream stream(text);
    run::Words words;
    for (std::string word; std::getline(stream, word, separator);) words.push_back(word);
    return words;
}

/// NAME=VALUE entries, as a process would get them.
class Environment {
public:
    explicit Environment(const std::string& entries, char separator = ' ')
        : entries_(split_words(entries, separator)), pointers_(run::argument_vector(entries_)) {}
    Environment(const Environment&) = delete;
    Environment& operator=(const Environment&) = delete;

    char** get() { return pointers_.data(); }

private:
    run::Words entries_;
    std::vector<char*> pointers_;
};

}  // namespace strobo::test
