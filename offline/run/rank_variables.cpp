#include "offline/run/rank_variables.h"

#include "offline/run/environment.h"

namespace strobo::run {
namespace {

constexpr char kLibraryList[] = "LD_PRELOAD";
constexpr char kAsanList[] = "ASAN_OPTIONS";

}  // namespace

VariableEntry VariableEntry::parse(std::string_view text) {
    const size_t equals = text.find('=');
    if (equals == std::string_view::npos) return {std::string(text)};
    return {std::string(text.substr(0, equals)), std::string(text.substr(equals + 1))};
}

RankVariables::RankVariables(std::filesystem::path collector)
    : collector_(std::move(collector)), names_(collector_variables()), asan_option_(value_of(kAsanList)) {
    asan_option_.erase(0, asan_option_.rfind(':') + 1);
}

std::string RankVariables::with_ours(const std::string& name, const std::string& value) const {
    if (name == kLibraryList) return with_collector(value, collector_);
    if (name != kAsanList || value.ends_with(asan_option_)) return value;
    return value.empty() ? asan_option_ : value + ":" + asan_option_;
}

std::string RankVariables::with_ours(const std::string& entry) const {
    const auto [name, value] = VariableEntry::parse(entry);
    return value ? name + "=" + with_ours(name, *value) : entry;
}

void RankVariables::join_in_command(Words& command) const {
    // MVAPICH's mpirun_rsh takes such entries without env.
    const bool by_env = !command.empty() && std::filesystem::path(command.front()).filename() == "env";
    for (size_t at = by_env ? 1 : 0; at < command.size() && VariableEntry::parse(command[at]).value; ++at) {
        if (!command[at].starts_with('-')) command[at] = with_ours(command[at]);
    }
}

std::string RankVariables::ours_alone(const std::string& name) const {
    return name == kLibraryList || name == kAsanList ? with_ours(name, "") : value_of(name);
}

}  // namespace strobo::run
