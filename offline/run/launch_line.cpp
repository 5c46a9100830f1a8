#include "offline/run/launch_line.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <memory>
#include <system_error>

#include "offline/run/environment.h"

namespace strobo::run {
namespace {

bool names_a_program(const std::string& word) {
    Words folders = word.find('/') == std::string::npos ? fields_of(value_of("PATH"), ":") : Words{};
    folders.emplace_back(".");
    return std::ranges::any_of(folders, [&](const std::filesystem::path& folder) {
        std::error_code ignored;
        return is_regular_file(folder / word, ignored) && access((folder / word).c_str(), X_OK) == 0;
    });
}

bool looks_like_option(const std::string& word) { return word.size() > 1 && word[0] == '-' && word != "--"; }

LaunchedProgram parse_program(std::span<const std::string> words, ValueCount value_count) {
    LaunchedProgram program;
    auto next = words.begin();
    while (next != words.end() && looks_like_option(*next)) {
        const std::string& word = *next++;
        const size_t equals = word.find('=');
        LauncherOption option{word.substr(0, equals), {}, equals != std::string::npos};
        if (option.attached) option.values.push_back(word.substr(equals + 1));
        if (next != words.end()) {
            std::optional<size_t> count = value_count(option, option.attached ? option.values.front() : *next);
            if (!count) count = option.attached || next->starts_with('-') || names_a_program(*next) ? 0 : 1;
            while (option.values.size() < *count && next != words.end()) option.values.push_back(*next++);
        }
        program.options.push_back(std::move(option));
    }
    program.command.assign(next, words.end());
    return program;
}

}  // namespace

std::string_view LauncherOption::name() const {
    return std::string_view(flag).substr(std::min(flag.find_first_not_of('-'), flag.size()));
}

LaunchLine parse_launch_line(std::span<const std::string> words, ValueCount value_count) {
    LaunchLine line;
    for (auto first = words.begin();; ++first) {
        const auto colon = std::find(first, words.end(), ":");
        line.push_back(parse_program({first, colon}, value_count));
        if (colon == words.end()) return line;
        first = colon;
    }
}

Words words_of(const LaunchLine& line) {
    Words words;
    for (const LaunchedProgram& program : line) {
        if (&program != line.data()) words.emplace_back(":");
        for (const LauncherOption& option : program.options) {
            words.push_back(option.attached ? option.flag + "=" + option.values.front() : option.flag);
            words.insert(words.end(), option.values.begin() + (option.attached ? 1 : 0), option.values.end());
        }
        words.insert(words.end(), program.command.begin(), program.command.end());
    }
    return words;
}

LaunchFile::LaunchFile(const std::filesystem::path& path, ValueCount value_count) {
    for (const std::string& line : lines_in_file(path)) {
        const size_t start = line.find_first_not_of(" \t");
        const bool slashes = start != std::string::npos && line.compare(start, 2, "//") == 0;
        const size_t comment = slashes ? 0 : std::min(line.find('#'), line.size());
        const Words words = fields_of(line.substr(0, comment));
        lines_.push_back(
            {words.empty() ? LaunchLine{} : parse_launch_line(words, value_count),
             (comment > 0 && comment < line.size() && line[comment - 1] == ' ' ? " " : "") + line.substr(comment)});
    }
    text_as_read_ = text();
    std::error_code ignored;
    used_up_ = !lines_.empty() && !is_regular_file(path, ignored);
}

std::vector<LaunchedProgram*> LaunchFile::programs() {
    std::vector<LaunchedProgram*> all;
    for (Line& line : lines_) {
        for (LaunchedProgram& program : line.programs) all.push_back(&program);
    }
    return all;
}

std::string LaunchFile::text() const {
    std::string all;
    for (const Line& line : lines_) all += joined(words_of(line.programs), " ") + line.comment + "\n";
    return all;
}

std::optional<std::string> LaunchFile::copy_if_needed() const {
    const std::string now = text();
    if (now == text_as_read_ && !used_up_) return std::nullopt;
    const int copy = memfd_create("strobo-launch-file", 0);
    if (copy < 0 || write(copy, now.data(), now.size()) != std::ssize(now)) {
        throw std::system_error(errno, std::generic_category(), "can't copy the launcher's file of programs");
    }
    return "/proc/self/fd/" + std::to_string(copy);
}

Words lines_in_file(const std::filesystem::path& path) {
    const auto close_file = [](FILE* stream) { std::fclose(stream); };
    const std::unique_ptr<FILE, decltype(close_file)> file(std::fopen(path.c_str(), "re"));
    std::string text;
    for (int letter = 0; file && (letter = std::getc(file.get())) != EOF;) text += static_cast<char>(letter);
    return fields_of(text, "\n");
}

Words fields_of(std::string_view text, std::string_view separators) {
    Words fields;
    for (size_t start = 0; (start = text.find_first_not_of(separators, start)) != std::string_view::npos;) {
        start += fields.emplace_back(text.substr(start, text.find_first_of(separators, start) - start)).size();
    }
    return fields;
}

std::string joined(const Words& words, std::string_view separator) {
    std::string list;
    for (const std::string& word : words) list.append(&word == words.data() ? "" : separator).append(word);
    return list;
}

bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
    return std::ranges::find(words, word) != words.end();
}

}  // namespace strobo::run
