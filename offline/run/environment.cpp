#include "offline/run/environment.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <system_error>

#include "offline/run/installation.h"
#include "offline/run/refusal.h"
#include "runtime/safe/perf/plan.h"
#include "runtime/safe/settings/settings.h"
#include "runtime/safe/settings/words.h"

namespace strobo::run {
namespace {

constexpr char kPreloadVariable[] = "LD_PRELOAD";
constexpr char kAsanVariable[] = "ASAN_OPTIONS";

void append_setting(const char* name, const std::string& setting) {
    const std::string list = value_of(name);
    set_variable(name, list.empty() ? setting : list + ":" + setting);
}

std::string output_of(const Words& command) {
    std::array<int, 2> ends{};
    const pid_t child = pipe2(ends.data(), O_CLOEXEC) == 0 ? fork() : -1;
    if (child < 0) throw std::system_error(errno, std::generic_category(), "can't start " + command.front());
    if (child == 0) {
        dup2(ends[1], STDOUT_FILENO);
        fcntl(STDOUT_FILENO, F_SETFD, 0);  // The pipe is there already if stdout was closed.
        execv(command.front().c_str(), argument_vector(command).data());
        _exit(kNotFoundStatus);
    }
    close(ends[1]);
    std::string text;
    std::array<char, 4096> buffer;
    for (ssize_t size = 0; (size = read(ends[0], buffer.data(), buffer.size())) > 0;) text.append(buffer.data(), size);
    close(ends[0]);
    waitpid(child, nullptr, 0);
    return text;
}

}  // namespace

std::string value_of(const std::string& name) { return std::string(settings::variable(environ, name)); }

void set_variable(const std::string& name, const std::string& value) {
    if (setenv(name.c_str(), value.c_str(), 1) != 0) throw std::system_error(errno, std::generic_category(), name);
}

std::string with_collector(std::string_view list, const std::filesystem::path& collector) {
    std::string separated(list);
    std::ranges::replace(separated, ' ', ':');
    settings::Settings settings;
    settings::read_settings(environ, settings);
    // These come first, so that they stand in front of an allocator or a tool that the user preloads.
    std::string kept;
    if (settings.memory) kept += (collector.parent_path() / kMemoryLibraryName).native() + ":";
    if (settings.messages) kept += (collector.parent_path() / kMessagesLibraryName).native() + ":";
    for (std::string_view rest = separated; !rest.empty();) {
        const std::string_view library = settings::take_field(rest, ':');
        if (!library.empty() && !settings::base_name(library).starts_with(settings::kOwnLibraryPrefix))
            kept.append(library).append(":");
    }
    return kept + collector.native();
}

void preload(const std::filesystem::path& collector) {
    set_variable(kPreloadVariable, with_collector(value_of(kPreloadVariable), collector));
    // GCC's ASan stops a program in which it isn't the first library, lest that one have a malloc. The collector has
    // none. This is set for every program, since any may start one that is built with ASan.
    constexpr char kAnyOrder[] = "verify_asan_link_order=0";
    if (!value_of(kAsanVariable).ends_with(kAnyOrder)) append_setting(kAsanVariable, kAnyOrder);
}

void plan_events(const std::string& list) {
    const std::string answer = output_of({installed("strobo-resolve"), list});
    if (answer.empty()) throw Refusal(Refusal::Scope::host, "strobo-resolve gave no answer. Install strobo again.");
    if (answer.front() != '+') throw Refusal(Refusal::Scope::host, answer.substr(1));
    set_variable(perf::kPlanVariable, answer.substr(1));
}

Words collector_variables() {
    Words names;
    for (char** entry = environ; *entry != nullptr; ++entry) {
        std::string_view text = *entry;
        const std::string_view name = settings::take_field(text, '=');
        const bool for_loading = name == kPreloadVariable || name == kAsanVariable;
        if (for_loading || name.starts_with("STROBO_") || name.starts_with("CBTF_HWCSAMP_")) names.emplace_back(name);
    }
    return names;
}

std::vector<char*> argument_vector(const Words& words) {
    std::vector<char*> pointers;
    for (const std::string& word : words) pointers.push_back(const_cast<char*>(word.c_str()));
    pointers.push_back(nullptr);
    return pointers;
}

}  // namespace strobo::run
