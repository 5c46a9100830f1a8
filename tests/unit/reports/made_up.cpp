#include "tests/unit/reports/made_up.h"

#include <algorithm>

#include "offline/analysis/selection.h"
#include "offline/call_tree/code_kinds.h"
#include "offline/profile/builder.h"

namespace strobo::test {

MadeUp::MadeUp(const std::vector<std::string>& events) {
    profile.run = {.name = "run-1", .command = {"./app", "input"}, .seconds = 10, .rate = 100};
    profile::Builder builder(profile);
    for (const std::string& name : events) builder.metric({name});
    builder.file("/src/app.c");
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
    profile.threads.back().totals.resize(profile.metrics.size());
    return profile.threads.back();
}

profile::FrameId MadeUp::frame_named(std::string frame) {
    profile::Builder builder(profile);
    if (frame.starts_with("MPI!")) return builder.marker(profile::Marker::mpi_call, frame.substr(4));
    for (size_t marker = 1; marker < profile::kMarkers.size(); ++marker) {
        if (frame == std::string("!") + profile::kMarkers.at(marker).name)
            return builder.marker(static_cast<profile::Marker>(marker));
    }
    profile::Frame place;
    if (frame.ends_with('+') || frame.ends_with('~')) {
        place.kind = frame.ends_with('+') ? profile::FrameKind::inlined : profile::FrameKind::interpreted;
        frame.pop_back();
    }
    if (const size_t at = frame.rfind('@'); at != std::string::npos && at > 0) {
        place.file = 0;
        place.line = std::stoul(frame.substr(at + 1));
        frame.resize(at);
    }
    const size_t mark = frame.find('!');
    profile::Module module{mark == std::string::npos ? "app" : frame.substr(0, mark)};
    if (!module.name.empty()) module.path = "/bin/" + module.name;
    module.kind = call_tree::kind_of_module(module);
    profile::Function function{frame.substr(mark + 1), builder.module(module)};
    call_tree::classify(function, profile);
    place.function = builder.function(function);
    return builder.frame(place);
}

profile::NodeId MadeUp::node(const std::vector<std::string>& frames, profile::NodeId root) {
    for (const std::string& frame : frames) {
        const auto [known, added] = nodes_.try_emplace({root, frame});
        if (added) {
            const profile::FrameId id = frame_named(frame);
            known->second = profile::Builder(profile).node(root, id);
        }
        root = known->second;
    }
    return root;
}

profile::Cost& MadeUp::add(const profile::Cost& cost) {
    profile::Thread& thread = profile.threads.empty() ? add_thread() : profile.threads.back();
    if (cost.metric == profile::kCpuTime) thread.cpu_seconds += cost.value;
    if (!profile.metrics[cost.metric].is_clock()) {
        std::optional<double>& total = thread.totals[cost.metric];
        total = total.value_or(0) + cost.value;
    }
    return thread.costs.emplace_back(cost);
}

profile::Cost& MadeUp::sample(const std::vector<std::string>& frames, uint32_t samples, profile::ActivityId activity) {
    return add({.node = node(frames), .samples = samples, .value = samples / 100.0, .activity = activity});
}

profile::Cost& MadeUp::sleep(const std::vector<std::string>& frames, double seconds, profile::ActivityId activity) {
    return add(
        {.node = node(frames), .samples = 1, .value = seconds, .metric = profile::kOffCpuTime, .activity = activity});
}

profile::Cost& MadeUp::overflow(size_t number, const std::string& function, double count, uint32_t samples) {
    return add({.node = node({function}, profile::Node::kStacklessRoot),
                .samples = samples,
                .value = count,
                .metric = event(number)});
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
