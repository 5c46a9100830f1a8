#include "tests/unit/reports/made_up.h"

#include <algorithm>

#include "offline/analysis/selection.h"

namespace strobo::test {

MadeUp::MadeUp(const std::vector<std::string>& events) {
    profile.run = {.name = "run-1", .command = {"./app", "input"}, .seconds = 10, .rate = 100};
    for (const std::string& name : events) profile.events.push_back({name});
    profile.files.push_back({"/src/app.c"});
    profile.nodes.resize(profile::Node::kFirst);
    profile.regions.resize(1);
}

profile::Thread& MadeUp::add_thread(std::optional<uint32_t> rank, bool new_process) {
    const auto id = static_cast<int>(1000 + profile.threads.size());
    if (new_process)
        profile.processes.push_back({.host = "node", .pid = id, .rank = rank, .command = profile.run.command});
    profile.threads.push_back({.process = static_cast<uint32_t>(profile.processes.size() - 1),
                               .tid = id,
                               .name = "app",
                               .main = new_process,
                               .end = profile.run.seconds});
    profile.threads.back().event_totals.resize(profile.events.size());
    return profile.threads.back();
}

profile::LocationId MadeUp::location(std::string frame) {
    profile::Location place{.inlined = frame.ends_with('+')};
    if (place.inlined) frame.pop_back();
    if (const size_t at = frame.rfind('@'); at != std::string::npos && at > 0) {
        place.file = 0;
        place.line = std::stoul(frame.substr(at + 1));
        frame.resize(at);
    }
    const auto [function, added] = functions_.try_emplace(frame, profile.functions.size());
    if (added) {
        const size_t mark = frame.find('!');
        const std::string module = mark == std::string::npos ? "app" : frame.substr(0, mark);
        const auto id = std::ranges::find(profile.modules, module, &profile::Module::name) - profile.modules.begin();
        if (id == std::ssize(profile.modules)) profile.modules.push_back({module, "/bin/" + module});
        profile.functions.push_back({frame.substr(mark + 1), static_cast<profile::ModuleId>(id)});
    }
    place.function = function->second;
    profile.locations.push_back(place);
    return static_cast<profile::LocationId>(profile.locations.size() - 1);
}

profile::NodeId MadeUp::node(const std::vector<std::string>& frames, profile::NodeId root) {
    for (const std::string& frame : frames) {
        const auto [entry, added] = nodes_.try_emplace({root, frame}, profile.nodes.size());
        if (added) profile.nodes.push_back({root, location(frame)});
        root = entry->second;
    }
    return root;
}

profile::Cost& MadeUp::add(const profile::Cost& cost) {
    profile::Thread& thread = profile.threads.empty() ? add_thread() : profile.threads.back();
    if (cost.metric == profile::kCpuTime) thread.cpu_seconds += cost.value;
    if (analysis::is_event(cost.metric)) {
        std::optional<double>& total = thread.event_totals[cost.metric - profile::kFirstEvent];
        total = total.value_or(0) + cost.value;
    }
    return thread.costs.emplace_back(cost);
}

profile::Cost& MadeUp::sample(const std::vector<std::string>& frames, uint32_t samples, profile::Activity activity) {
    return add({.node = node(frames), .samples = samples, .value = samples / 100.0, .activity = activity});
}

profile::Cost& MadeUp::sleep(const std::vector<std::string>& frames, double seconds, profile::Activity activity) {
    return add(
        {.node = node(frames), .samples = 1, .value = seconds, .metric = profile::kOffCpuTime, .activity = activity});
}

profile::Cost& MadeUp::overflow(size_t event, const std::string& function, double count, uint32_t samples) {
    return add({.node = node({function}, profile::Node::kStacklessRoot),
                .samples = samples,
                .value = count,
                .metric = analysis::event_metric(event)});
}

nlohmann::json MadeUp::json(views::Request request, const analysis::Filters& filters) const {
    request.format = "json";
    return nlohmann::json::parse(text(request, filters));
}

std::string MadeUp::text(const views::Request& request, const analysis::Filters& filters,
                         const table::Style& style) const {
    return views::report(analysis::Selection(profile, filters), request, style).text;
}

std::string MadeUp::refusal(const views::Request& request, const analysis::Filters& filters) const {
    try {
        return "accepted: " + text(request, filters);
    } catch (const std::exception& error) {
        return error.what();
    }
}

std::vector<nlohmann::json> column_of(const nlohmann::json& report, const std::string& pointer) {
    std::vector<nlohmann::json> values;
    for (const nlohmann::json& row : report.at("rows")) values.push_back(row.at(nlohmann::json::json_pointer(pointer)));
    return values;
}

}  // namespace strobo::test
