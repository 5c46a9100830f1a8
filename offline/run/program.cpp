#include "offline/run/program.h"

#include <elf.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <cstdio>
#include <cstring>
#include <memory>

#include "offline/run/refusal.h"
#include "runtime/safe/settings/words.h"

namespace strobo::run {
namespace {

#if defined(__x86_64__)
constexpr Elf64_Half kOwnMachine = EM_X86_64;
#else
constexpr Elf64_Half kOwnMachine = EM_AARCH64;
#endif
/// The kernel's limits on a script's first line, and on interpreters that are scripts themselves.
constexpr size_t kFirstLineSize = 256;
constexpr int kMostInterpreters = 5;

/// A file on the way to the program, and what a message calls it.
struct Subject {
    std::string path;
    std::string title;

    [[noreturn]] void refuse(const std::string& why, int status = kRefusedStatus) const {
        throw Refusal(Refusal::Scope::host, title + " " + why, status);
    }
    /// Short at the end of the file, and empty if it can't be read.
    [[nodiscard]] std::string read(uint64_t offset, size_t size) const {
        const std::unique_ptr<FILE, void (*)(FILE*)> file(std::fopen(path.c_str(), "re"),
                                                          [](FILE* f) { std::fclose(f); });
        std::string bytes(size, '\0');
        const ssize_t got = file ? pread(fileno(file.get()), bytes.data(), size, static_cast<off_t>(offset)) : 0;
        bytes.resize(std::max<ssize_t>(got, 0));
        return bytes;
    }
};

bool is_runnable(const std::string& path) {
    struct stat status {};
    return stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) && access(path.c_str(), X_OK) == 0;
}

/// Failing a runnable file, the first of that name, for the message. Empty if there is none.
std::string search_path(const std::string& name) {
    const char* variable = std::getenv("PATH");
    const std::string list = std::string(variable != nullptr ? variable : "/bin:/usr/bin") + ":";
    std::string other;
    for (std::string_view rest = list; !rest.empty();) {
        const std::string folder(settings::take_field(rest, ':'));
        std::string path = (folder.empty() ? "." : folder) + "/" + name;
        if (is_runnable(path)) return path;
        if (other.empty() && access(path.c_str(), F_OK) == 0) other = path;
    }
    return name.empty() ? "" : other;
}

struct stat check_runnable(const Subject& subject) {
    struct stat status {};
    if (stat(subject.path.c_str(), &status) != 0) {
        const int error = errno;
        if (error == ENOENT) subject.refuse("was not found. Check its path.", kNotFoundStatus);
        subject.refuse(std::string("can't be run: ") + std::strerror(error) + ".", kNotExecutableStatus);
    }
    if (S_ISDIR(status.st_mode)) subject.refuse("is a directory. Name a program.", kNotExecutableStatus);
    if (!is_runnable(subject.path)) {
        subject.refuse("is not executable. Use 'chmod +x', or name its interpreter before it.", kNotExecutableStatus);
    }
    return status;
}

void check_privileges(const Subject& subject, mode_t mode) {
    const std::string way_out = ", so the loader won't preload the collector. Profile a plain copy of it.";
    if ((mode & S_ISUID) != 0) subject.refuse("is setuid" + way_out);
    if ((mode & S_ISGID) != 0 && (mode & S_IXGRP) != 0) subject.refuse("is setgid" + way_out);
    if (getuid() != 0 && getxattr(subject.path.c_str(), "security.capability", nullptr, 0) > 0) {
        subject.refuse("has file capabilities" + way_out);
    }
}

/// Empty for a static program.
std::string loader_of(const Subject& subject, const Elf64_Ehdr& header) {
    const std::string table = subject.read(header.e_phoff, header.e_phnum * sizeof(Elf64_Phdr));
    if (table.empty() || table.size() != header.e_phnum * sizeof(Elf64_Phdr)) {
        subject.refuse("is not a whole program. Link it again.", kNotExecutableStatus);
    }
    for (size_t at = 0; at < table.size(); at += sizeof(Elf64_Phdr)) {
        Elf64_Phdr segment;
        std::memcpy(&segment, &table[at], sizeof(segment));
        if (segment.p_type != PT_INTERP) continue;
        const std::string text = subject.read(segment.p_offset, PATH_MAX);
        return text.substr(0, text.find('\0'));
    }
    return {};
}

void check_elf(const Subject& subject, std::string start) {
    Elf64_Ehdr header;
    start.resize(sizeof(header));
    std::memcpy(&header, start.data(), sizeof(header));
    if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_machine != kOwnMachine) {
        subject.refuse("is a 32-bit program, or one for another kind of CPU. Build it for this one, in 64 bits.");
    }
    const std::string loader = loader_of(subject, header);
    const std::string_view name = settings::base_name(subject.path);
    if (name.starts_with("ld-linux") || name == "ld.so") return;
    if (loader.empty()) {
        subject.refuse(
            "is statically linked, so the collector can't be preloaded. Link it dynamically, or count its "
            "events with 'strobo stat'.");
    }
    if (loader.find("musl") != std::string::npos) subject.refuse("uses musl. Link it with glibc, as the collector is.");
    check_runnable({loader, "the loader " + in_quotes(loader) + " of " + subject.title});
}

/// Looks through "#!/usr/bin/env NAME".
Subject interpreter_of(const Subject& script, std::string_view start) {
    std::string line(settings::take_field(start, '\n').substr(2));
    std::ranges::replace(line, '\t', ' ');
    std::string_view argument = settings::trimmed(line);
    std::string path(settings::take_field(argument, ' '));
    argument = settings::trimmed(argument);
    const bool through_env = settings::base_name(path) == "env" && !argument.empty() && !argument.starts_with('-') &&
                             argument.find_first_of(" =/") == std::string_view::npos;
    if (line.ends_with('\r') && (through_env || argument.empty())) {
        script.refuse("has Windows line endings, so its interpreter can't be found. Convert it with dos2unix.",
                      kNotExecutableStatus);
    }
    const std::string title = "the interpreter " + in_quotes(through_env ? argument : path) + " of " + script.title;
    if (through_env) return {search_path(std::string(argument)), title};
    return {path.empty() ? "/bin/sh" : path, title};
}

}  // namespace

std::string find_program(const std::string& name) {
    const Subject program{name.find('/') == std::string::npos ? search_path(name) : name, in_quotes(name)};
    if (program.path.empty()) {
        const std::string advice =
            is_runnable(name) ? "Did you mean " + in_quotes("./" + name) + "?" : "Give its path.";
        program.refuse("was not found on PATH. " + advice, kNotFoundStatus);
    }
    check_runnable(program);
    return program.path;
}

void check_preloadable(const std::string& path) {
    Subject subject{path, in_quotes(path)};
    for (int depth = 0; depth <= kMostInterpreters; ++depth) {
        const struct stat status = check_runnable(subject);
        const std::string start = subject.read(0, kFirstLineSize);
        if (!start.starts_with("#!")) {
            check_privileges(subject, status.st_mode);
            if (start.starts_with(ELFMAG)) check_elf(subject, start);
            return;
        }
        subject = interpreter_of(subject, start);
    }
}

}  // namespace strobo::run
