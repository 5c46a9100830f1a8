#include "offline/run/refusal.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <filesystem>

#include "offline/run/installation.h"
#include "runtime/safe/settings/launchers.h"
#include "runtime/safe/settings/settings.h"
#include "runtime/safe/settings/words.h"

namespace strobo::run {
namespace {

/// A launcher ends the whole job when one rank fails, so the others leave the speaker time to start and speak.
constexpr unsigned kSpeakersHeadStart = 1;

/// True for the first of a job's ranks on this host to ask about `text`.
bool first_on_host(std::string_view text) {
    // A launcher that gives its jobs no unique identity must not silence the next one.
    constexpr time_t kMemorySeconds = 5;
    const auto folder = own_folder(temporary_folder());
    if (!folder) return true;
    const uint64_t key = settings::hash_of(text, settings::identify_job(environ).hash);
    const std::filesystem::path mark = *folder / ("said-" + std::to_string(key));
    struct stat status {};
    if (stat(mark.c_str(), &status) == 0 && time(nullptr) - status.st_mtime > kMemorySeconds) rmdir(mark.c_str());
    return mkdir(mark.c_str(), S_IRWXU) == 0 || errno != EEXIST;
}

}  // namespace

int Refusal::tell() const {
    settings::Settings settings;
    settings::read_settings(environ, settings);
    const settings::Placement placement = settings::read_placement(environ);
    const bool speaker = settings::speaks_for_job(settings, placement);
    const bool shared = scope_ == Scope::host && placement.rank;
    if (!speaker) sleep(kSpeakersHeadStart);
    if ((shared && first_on_host(what())) || speaker) {
        const std::string who = speaker ? "" : "rank " + std::to_string(placement.rank.value_or(0)) + ": ";
        std::fprintf(stderr, "strobo: %s%s\n", who.c_str(), what());
    }
    return status_;
}

std::string in_quotes(std::string_view text) {
    std::string words = "'";
    for (const char letter : text) {
        char escape[8];
        const bool control = static_cast<uint8_t>(letter) < ' ' || letter == '\x7f';
        words +=
            control ? settings::Writer(escape).text("\\x").number(letter, 2, 16).view() : std::string_view(&letter, 1);
    }
    return words + "'";
}

}  // namespace strobo::run
