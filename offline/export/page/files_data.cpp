// The figures of `--by file`, each in a cube. A key is a file's row times three, plus how much of its figures is
// unknown, as a label's number tells.

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "offline/analysis/files.h"
#include "offline/analysis/team_work.h"
#include "offline/export/page/page_data.h"
#include "offline/table/text.h"

namespace strobo::exports::page {
namespace {

using analysis::Amount;
using analysis::FileUse;

constexpr size_t kMostFiles = 1000;
constexpr uint32_t kKeysOfAFile = 3;
/// The rows before those of files.
enum SpecialRow : uint8_t { unattributed_row, other_files_row };

/// Every program reads a few small files and prints a few lines, and MPI asks the kernel about the machine.
bool is_worth_a_section(const FileUse& file) {
    constexpr double kManyBytes = 256 << 10, kManyCalls = 1000, kLongSeconds = 0.05;
    if (file.name.starts_with("/sys/") || file.name.starts_with("/proc/")) return false;
    return file.bytes() >= kManyBytes || file[Amount::reads].seen + file[Amount::writes].seen >= kManyCalls ||
           file.seconds.value >= kLongSeconds;
}

/// `keys` are by label.
Json file_cube(Context& context, const std::vector<uint32_t>& keys, profile::MetricId metric) {
    const profile::Profile& profile = context.profile;
    const bool is_time = profile.metrics[metric].is_clock();
    const auto cells_of = [&](const Owner& owner, std::vector<Cell>& cells) {
        context.selection.visit_own_charges(owner.threads, metric, [&](const analysis::Charge& charge) {
            if (!analysis::is_queuing(profile, charge.activity) && (keys[charge.label] != unattributed_row || !is_time))
                cells.push_back(context.cell_of(charge, keys[charge.label]));
        });
    };
    const auto rest_of = [](uint32_t key) {
        return key < kKeysOfAFile ? key : other_files_row * kKeysOfAFile + key % kKeysOfAFile;
    };
    return context.minor_cube({.cells_of = cells_of, .rest_of = rest_of, .in_seconds = is_time});
}

}  // namespace

Json files_data(Context& context) {
    const profile::Profile& profile = context.profile;
    if (!analysis::metric_of(profile, Amount::reads)) return nullptr;
    auto [files, rest] = analysis::file_uses(context.selection);
    if (std::ranges::none_of(files, is_worth_a_section)) return nullptr;
    std::ranges::stable_sort(files, std::greater{},
                             [](auto& file) { return std::pair(file.seconds.value, file.bytes()); });
    files.resize(std::min(files.size(), context.budget(kMostFiles)));

    Json names = Json::array({rest.name, "[other files]"});
    std::map<std::string_view, uint32_t> rows = {{rest.name, unattributed_row}};
    Json mixed_up = Json::array();
    for (const FileUse& file : files) {
        if (file.is_mixed_up) mixed_up.push_back(names.size());
        rows[file.name] = names.size();
        names.push_back(table::printable(file.name));
    }
    std::vector<uint32_t> keys;
    for (const profile::Label& label : profile.labels) {
        const auto row = rows.find(label.name);
        keys.push_back(label.kind != profile::Label::Kind::file
                           ? 0
                           : (row != rows.end() ? row->second : uint32_t{other_files_row}) * kKeysOfAFile +
                                 std::min(label.number, kKeysOfAFile - 1));
    }
    Json cubes = {{"seconds", file_cube(context, keys, profile::kWallTime)}};
    for (const Amount amount : analysis::kFileAmounts) {
        const auto metric = analysis::metric_of(profile, amount);
        cubes[std::string(format::traits_of(amount).name)] = metric ? file_cube(context, keys, *metric) : Json();
    }
    return {{"names", std::move(names)},
            {"knowsRest", rest[Amount::reads].is_whole},
            {"hasLowerBounds", std::ranges::any_of(files, &FileUse::is_lower_bound)},
            {"mixedUp", std::move(mixed_up)},
            {"cubes", std::move(cubes)}};
}

}  // namespace strobo::exports::page
