#include "offline/read/code/add_machine_code.h"

#include <algorithm>

#include "offline/machine_code/describe.h"
#include "offline/read/parallel.h"
#include "offline/symbols/libraries.h"

namespace strobo::read {
namespace {

using machine_code::Extent;

/// What is to be read of one binary.
struct CodeOrder {
    symbols::Binary* binary = nullptr;
    std::map<uint64_t, SampledCode::Time> times;  ///< A caller's address has none.
    std::vector<profile::FunctionCode> functions;
};

uint64_t nanoseconds_in(const CodeOrder& order, Extent extent) {
    uint64_t sum = 0;
    for (auto at = order.times.lower_bound(extent.start); at != order.times.lower_bound(extent.end); ++at)
        sum += at->second.nanoseconds + at->second.math_nanoseconds;
    return sum;
}

profile::FunctionCode described(const CodeOrder& order, machine_code::Image& image, Extent extent, bool for_listing) {
    const machine_code::Body body = image.body_at(extent);
    std::vector<profile::SampledAddress> samples;
    for (const Extent part : body.parts) {
        for (auto at = order.times.lower_bound(part.start); at != order.times.lower_bound(part.end); ++at) {
            const auto& [address, time] = *at;
            if (time.samples > 0 || time.math_nanoseconds > 0)
                samples.push_back({address, time.samples, time.nanoseconds, time.math_nanoseconds});
        }
    }
    std::ranges::sort(samples, {}, &profile::SampledAddress::address);
    profile::FunctionCode code = machine_code::describe(image, body, for_listing && !samples.empty());
    code.samples = std::move(samples);
    return code;
}

void read_functions(CodeOrder& order, uint64_t least_nanoseconds, bool for_listing) {
    order.binary->inspect([&](const symbols::Binary::Insides& insides) {
        machine_code::Image image(insides);
        std::vector<Extent> far_parts;
        uint64_t done = 0;
        for (const auto& [address, time] : order.times) {
            const auto holds = [wanted = address](Extent part) { return part.holds(wanted); };
            if (address < done || std::ranges::any_of(far_parts, holds)) continue;
            const std::optional<Extent> extent = image.extent_at(address);
            if (!extent) continue;
            done = extent->end;
            if (nanoseconds_in(order, *extent) < least_nanoseconds) continue;
            const auto& parts = order.functions.emplace_back(described(order, image, *extent, for_listing)).parts;
            for (size_t at = 0; parts.size() > 1 && at < parts.size(); ++at)
                far_parts.push_back({parts[at].start, parts[at].end});
        }
    });
    // This way a binary gives back its descriptors, where there are many.
    std::vector<uint64_t> entries;
    for (const profile::FunctionCode& code : order.functions) entries.push_back(code.parts.front().start);
    order.binary->prepare(entries);
    for (profile::FunctionCode& code : order.functions) {
        code.module_path = order.binary->module().path;
        code.build_id = order.binary->module().build_id;
        code.name = order.binary->site_at(code.parts.front().start).frames.front().function;
    }
}

void add_callers(const profile::Profile& profile, SampledCode& sampled) {
    for (const profile::Frame& frame : profile.frames) {
        if (frame.address == 0 || frame.kind != profile::FrameKind::native) continue;
        const profile::Module& module = profile.modules[profile.functions[frame.function].module];
        if (symbols::library_named(module.name) == symbols::Library::other)
            sampled.modules[{module.path, module.build_id}].try_emplace(frame.address);
    }
}

/// A file without a build id that was rebuilt during the run is one module, whose addresses may be in either.
void drop_rebuilt(const std::vector<const symbols::Binary*>& binaries, SampledCode& sampled) {
    std::map<std::string, std::string> kept_names;
    for (const symbols::Binary* binary : binaries) {
        if (!binary->module().build_id.empty()) continue;
        const std::string name = symbols::kept_name(binary->identity());
        if (kept_names.try_emplace(binary->module().path, name).first->second != name)
            sampled.modules.erase({binary->module().path, ""});
    }
}

}  // namespace

void add_machine_code(profile::Profile& profile, SampledCode sampled, symbols::Binaries& binaries) {
    // A finding takes a loop with more of the time than this, so at most five functions are read for it.
    const uint64_t least_nanoseconds =
        sampled.is_wanted_whole ? 0 : std::max<uint64_t>(sampled.nanoseconds / 5, 100'000'000);
    if (profile.has_addresses) add_callers(profile, sampled);
    drop_rebuilt(binaries.all(), sampled);
    std::vector<CodeOrder> orders;
    for (const symbols::Binary* binary : binaries.all()) {
        // Several copies of one file have one entry, and the first takes it.
        const auto entry = sampled.modules.extract({binary->module().path, binary->module().build_id});
        if (entry.empty() || entry.mapped().empty()) continue;
        CodeOrder order{&binaries.get(binary->identity()), {entry.mapped().begin(), entry.mapped().end()}};
        if (nanoseconds_in(order, {0, UINT64_MAX}) >= least_nanoseconds) orders.push_back(std::move(order));
    }
    parallel_for(orders.size(),
                 [&](size_t i) { read_functions(orders[i], least_nanoseconds, sampled.is_wanted_whole); });

    auto code = std::make_shared<profile::MachineCode>();
    code->nanoseconds = sampled.nanoseconds;
    for (CodeOrder& order : orders) std::ranges::move(order.functions, std::back_inserter(code->functions));
    code->sort();
    profile.machine_code = std::move(code);
}

}  // namespace strobo::read
