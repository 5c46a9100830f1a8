#include "runtime/hosted/events/sysfs.h"

#include <algorithm>
#include <charconv>
#include <set>

#include "runtime/hosted/machine/machine.h"
#include "runtime/hosted/machine/text.h"

namespace strobo::events {
namespace {

namespace fs = std::filesystem;
using machine::lower_case;
using machine::read_line;

/// Shorter names first, so box 2 comes before box 10.
std::vector<fs::path> entries_of(const fs::path& folder) {
    std::error_code absent;
    std::vector<fs::path> entries(fs::directory_iterator(folder, absent), {});
    std::ranges::sort(entries, {}, [](const fs::path& path) { return std::pair(path.native().size(), path.native()); });
    return entries;
}

std::vector<fs::path> pmu_folders(const fs::path& sysfs) { return entries_of(sysfs / "bus/event_source/devices"); }

std::optional<fs::path> entry_named(const fs::path& folder, std::string_view name) {
    for (const fs::path& entry : entries_of(folder)) {
        if (lower_case(entry.filename().native()) == name) return entry;
    }
    return std::nullopt;
}

bool is_core_pmu(const fs::path& pmu) { return pmu.filename() == "cpu" || read_line(pmu / "cpus"); }

/// "uncore_imc" for "uncore_imc_3".
std::string kind_of_box(const fs::path& pmu) {
    std::string name = pmu.filename();
    const size_t last = name.rfind('_');
    if (last != std::string::npos && machine::parse_number(name.substr(last + 1))) name.resize(last);
    return name;
}

std::vector<fs::path> boxes_named(const fs::path& sysfs, const std::string& name) {
    std::vector<fs::path> boxes;
    for (const fs::path& pmu : pmu_folders(sysfs)) {
        const auto is_named = [&](const std::string& text) { return text == name || text == "uncore_" + name; };
        if (is_named(lower_case(pmu.filename().native()))) return {pmu};
        if (is_named(lower_case(kind_of_box(pmu)))) boxes.push_back(pmu);
    }
    return boxes;
}

uint32_t type_of(const fs::path& pmu) {
    return static_cast<uint32_t>(machine::parse_number(read_line(pmu / "type").value_or("")).value_or(UINT32_MAX));
}

Part part_on(const fs::path& pmu, perf::Encoding encoding) {
    encoding.type = type_of(pmu);
    encoding.on_core = is_core_pmu(pmu);
    if (encoding.on_core) return {encoding, pmu.filename()};
    // Uncore, power and msr PMUs can't tell modes apart, and refuse to be asked.
    if (encoding.type != PERF_TYPE_SOFTWARE) encoding.modes = perf::Modes::both;
    return {encoding, pmu.filename(), machine::parse_ranges(read_line(pmu / "cpumask").value_or(""))};
}

/// Builds the encoding of one PMU, term by term.
class TermEncoder {
public:
    explicit TermEncoder(fs::path pmu) : pmu_(std::move(pmu)) {}

    void apply_all(std::string_view terms, Event& event) {
        for (const std::string_view term : machine::split(terms, ",")) {
            if (const auto alias = entry_named(pmu_ / "events", term)) {
                apply_alias(*alias, event);
            } else if (!term.starts_with("name=")) {
                apply(term);
            }
        }
        if (!wanted_.empty()) refuse("needs a value for the term " + in_quotes(*wanted_.begin()));
    }

    [[nodiscard]] Part part() const { return part_on(pmu_, encoding_); }

private:
    [[noreturn]] void refuse(const std::string& cause) const {
        throw EventError(EventError::Kind::malformed, "the PMU " + in_quotes(pmu_.filename().native()) + " " + cause);
    }

    void apply_alias(const fs::path& file, Event& event) {
        const std::string definition = lower_case(read_line(file).value_or(""));
        for (const std::string_view term : machine::split(definition, ",")) apply(term);
        const std::string scale = read_line(file.native() + ".scale").value_or("1");
        std::from_chars(scale.data(), scale.data() + scale.size(), event.terms.front().weight);
        event.unit = read_line(file.native() + ".unit").value_or("");
        event.description = definition;
    }

    void apply(std::string_view term) {
        const size_t equals = term.find('=');
        const std::string key(term.substr(0, equals));
        const std::string_view text = equals == std::string_view::npos ? "1" : term.substr(equals + 1);
        wanted_.erase(key);
        if (text == "?") {
            wanted_.insert(key);
            return;
        }
        const std::string layout = layout_of(key);
        const std::optional<uint64_t> value = machine::parse_number(text);
        if (!value) refuse("needs a number in " + in_quotes(term) + ". Hex starts with 0x");
        place(*value, layout, term);
    }

    /// Such as "config:0-7,32-35".
    [[nodiscard]] std::string layout_of(const std::string& key) const {
        if (const auto file = entry_named(pmu_ / "format", key)) return read_line(*file).value_or("");
        if (key == "config" || key == "config1" || key == "config2") return key + ":0-63";
        std::string known;
        for (const fs::path& file : entries_of(pmu_ / "format")) known += file.filename().native() + ", ";
        refuse("has no term " + in_quotes(key) + ". It has " + known + "config, config1 and config2");
    }

    void place(uint64_t value, const std::string& layout, std::string_view term) {
        const std::string word = layout.substr(0, layout.find(':'));
        if (word != "config" && word != "config1" && word != "config2") {
            refuse("keeps " + in_quotes(term) + " in a field that strobo can't set");
        }
        uint64_t& bits = word == "config"    ? encoding_.config
                         : word == "config1" ? encoding_.config1
                                             : encoding_.config2;
        for (const int bit : machine::parse_ranges(layout.substr(layout.find(':') + 1))) {
            if (bit >= 64) break;
            bits = (bits & ~(uint64_t{1} << bit)) | (value & 1) << bit;
            value >>= 1;
        }
        if (value != 0) refuse("has no room for " + in_quotes(term) + " in " + layout);
    }

    fs::path pmu_;
    perf::Encoding encoding_;
    std::set<std::string> wanted_;
};

Event event_on(const std::vector<fs::path>& boxes, std::string_view terms) {
    Event event{.description = std::string(terms), .terms = {Term{}}};
    for (const fs::path& box : boxes) {
        TermEncoder encoder(box);
        encoder.apply_all(terms, event);
        event.terms.front().parts.push_back(encoder.part());
    }
    return event;
}

}  // namespace

std::optional<Event> sysfs_event(const fs::path& sysfs, const std::string& pmu, std::string_view terms) {
    const std::vector<fs::path> boxes = boxes_named(sysfs, pmu);
    if (boxes.empty() || terms.empty()) return std::nullopt;
    if (terms.find_first_of(",=") == std::string_view::npos && !entry_named(boxes.front() / "events", terms) &&
        !entry_named(boxes.front() / "format", terms)) {
        return std::nullopt;
    }
    return event_on(boxes, terms);
}

std::optional<Event> sysfs_core_event(const fs::path& sysfs, const std::string& name) {
    std::vector<fs::path> cores = pmu_folders(sysfs);
    std::erase_if(cores, [&](const fs::path& pmu) { return !is_core_pmu(pmu) || !entry_named(pmu / "events", name); });
    if (cores.empty()) return std::nullopt;
    return event_on(cores, name);
}

Part sysfs_part(const fs::path& sysfs, const perf::Encoding& encoding) {
    for (const fs::path& pmu : pmu_folders(sysfs)) {
        if (type_of(pmu) == encoding.type) return part_on(pmu, encoding);
    }
    return {encoding};
}

std::vector<Listing> list_sysfs_events(const fs::path& sysfs) {
    std::vector<Listing> listings;
    std::set<std::string> kinds;
    for (const fs::path& pmu : pmu_folders(sysfs)) {
        const std::string kind = kind_of_box(pmu);
        if (!kinds.insert(kind).second) continue;
        for (const fs::path& file : entries_of(pmu / "events")) {
            if (file.has_extension()) continue;
            listings.push_back({kind + "/" + file.filename().native() + "/", "sysfs", read_line(file).value_or("")});
        }
    }
    std::ranges::sort(listings, {}, &Listing::name);
    return listings;
}

}  // namespace strobo::events
