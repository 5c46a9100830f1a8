// pprof's profile.proto, whose field numbers the enums repeat.

#define ZLIB_CONST
#include <zlib.h>
#include <map>
#include <memory>
#include <ostream>
#include <stdexcept>

#include "offline/export/exports.h"
#include "offline/export/stacks.h"
#include "offline/table/text.h"
#include "runtime/safe/format/message.h"

namespace strobo::exports {
namespace {

enum class ProfileField : uint32_t {
    sample_type = 1,
    sample,
    mapping,
    location,
    function,
    string_table,
    time_nanos = 9,
    duration_nanos,
    comment = 13,
    default_sample_type,
};
enum class ValueTypeField : uint32_t { type = 1, unit };
enum class SampleField : uint32_t { location_id = 1, value, label };
enum class LabelField : uint32_t { key = 1, str };
enum class MappingField : uint32_t {
    id = 1,
    filename = 5,
    build_id,
    has_functions,
    has_filenames,
    has_line_numbers,
    has_inline_frames,
};
enum class LocationField : uint32_t { id = 1, mapping_id, line = 4 };
enum class LineField : uint32_t { function_id = 1, line };
enum class FunctionField : uint32_t { id = 1, name, filename = 4, start_line };

/// pprof holds every labelled sample in memory, at about a kilobyte each.
constexpr size_t kMostThreadsLabelled = 1024;

void write_gzipped(const std::string& data, std::ostream& out) {
    constexpr int kWindowWithGzipHeader = MAX_WBITS + 16;
    z_stream stream{.next_in = reinterpret_cast<const Bytef*>(data.data()), .avail_in = static_cast<uInt>(data.size())};
    int status = deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, kWindowWithGzipHeader, MAX_MEM_LEVEL,
                              Z_DEFAULT_STRATEGY);
    const std::unique_ptr<z_stream, int (*)(z_stream*)> closer(&stream, deflateEnd);
    for (std::array<char, 65536> buffer{}; status == Z_OK;) {
        stream.next_out = reinterpret_cast<Bytef*>(buffer.data());
        stream.avail_out = buffer.size();
        status = deflate(&stream, Z_FINISH);
        out.write(buffer.data(), static_cast<std::streamsize>(buffer.size() - stream.avail_out));
    }
    if (status != Z_STREAM_END || stream.total_in != data.size()) {
        throw std::runtime_error("the profile is too large for pprof. Select fewer ranks with --rank.");
    }
}

/// Every message is added when it is first needed: protobuf allows a repeated field's items to lie apart.
class PprofMessage {
public:
    explicit PprofMessage(const analysis::Selection& selection)
        : selection_(selection), names_(selection.profile()), metrics_(metrics_of(selection)) {
        string_id("");
        add_header();
        const std::vector<Stack> stacks = stacks_of(selection, selection.threads(), metrics_);
        names_.tell_namesakes_apart(selection, stacks);
        add_program_mapping();
        if (selection.threads().size() > kMostThreadsLabelled) {
            for (const Stack& stack : stacks) add_sample(stack, {});
            return;
        }
        for (const uint32_t thread : selection.threads()) {
            const Labels labels = labels_of(thread);
            for (const Stack& stack : stacks_of(selection, std::array{thread}, metrics_)) add_sample(stack, labels);
        }
    }

    [[nodiscard]] const std::string& bytes() const { return bytes_; }

private:
    using Labels = std::vector<std::pair<uint64_t, uint64_t>>;
    /// Functions and their lines, from an inlined one out to the one that holds its code.
    using Lines = std::vector<std::pair<uint64_t, uint32_t>>;

    /// Adds the fields that `fill` writes to `message_`.
    template <class Fill>
    void add(const Fill& fill) {
        message_ = format::Message(scratch_);
        fill();
        if (message_.overflowed()) throw std::runtime_error("a name or a stack is too long for pprof's format.");
        bytes_ += message_.bytes();
    }

    template <class Fill>
    void add(ProfileField field, const Fill& fill) {
        add([&] { message_.nested(field, fill); });
    }

    void add_number(ProfileField field, uint64_t number) {
        add([&] { message_.number(field, number); });
    }

    uint64_t string_id(const std::string& text) {
        const auto [entry, added] = strings_.try_emplace(text, strings_.size());
        if (added) add([&] { message_.text(ProfileField::string_table, text); });
        return entry->second;
    }

    uint64_t add_sample_type(const std::string& type, const std::string& unit) {
        const std::array ids = {string_id(type), string_id(unit)};
        add(ProfileField::sample_type, [&] {
            message_.number(ValueTypeField::type, ids[0]);
            message_.number(ValueTypeField::unit, ids[1]);
        });
        return ids[0];
    }

    void add_header() {
        for (const profile::MetricId metric : metrics_) {
            // pprof has names of its own for the clocks.
            const char* clock = metric == profile::kCpuTime ? "cpu" : "wall";
            const uint64_t type =
                add_sample_type(selection_.is_event(metric) ? table::printable(selection_.name_of(metric)) : clock,
                                analysis::style_of(selection_.about(metric)).amount_name);
            if (metric == metrics_.front()) add_number(ProfileField::default_sample_type, type);
        }
        add_sample_type("samples", "count");
        const profile::Run& run = selection_.profile().run;
        add_number(ProfileField::time_nanos, run.start_time);
        add_number(ProfileField::duration_nanos, static_cast<int64_t>(run.seconds * 1e9));
        add_number(ProfileField::comment, string_id(command_of(selection_.profile())));
        for (const std::string& caveat : caveats_of(selection_)) {
            add_number(ProfileField::comment, string_id(caveat));
        }
    }

    /// pprof takes the first mapping for the program.
    void add_program_mapping() {
        const profile::Profile& profile = selection_.profile();
        if (profile.run.command.empty()) return;
        const std::string& path = profile.run.command.front();
        for (const profile::Module& module : profile.modules) {
            if (module.name == path.substr(path.rfind('/') + 1)) mapping_id(&module);
        }
    }

    uint64_t mapping_id(const profile::Module* module) {
        if (module == nullptr) return 0;
        const auto [entry, added] = mappings_.try_emplace(module, mappings_.size() + 1);
        const uint64_t id = entry->second;
        if (!added) return id;
        const std::array ids = {string_id(table::printable(module->path)), string_id(module->build_id)};
        add(ProfileField::mapping, [&] {
            message_.number(MappingField::id, id);
            message_.number(MappingField::filename, ids[0]);
            message_.number(MappingField::build_id, ids[1]);
            // These keep pprof from looking for the binary, which may have been rebuilt since.
            for (const MappingField field : {MappingField::has_functions, MappingField::has_filenames,
                                             MappingField::has_line_numbers, MappingField::has_inline_frames}) {
                message_.number(field, 1);
            }
        });
        return id;
    }

    /// A line of pprof's has no file of its own, so a function is listed once for each file that it has code from.
    uint64_t function_id(const profile::Frame& frame) {
        const profile::Function& function = names_.function(frame.function);
        const auto file = frame.file ? frame.file : function.file;
        const auto [entry, added] = functions_.try_emplace({frame.function, file}, functions_.size() + 1);
        const uint64_t id = entry->second;
        if (!added) return id;
        const std::array ids = {string_id(function.name), string_id(names_.path_of(file))};
        add(ProfileField::function, [&] {
            message_.number(FunctionField::id, id);
            message_.number(FunctionField::name, ids[0]);
            message_.number(FunctionField::filename, ids[1]);
            if (file == function.file) message_.number(FunctionField::start_line, function.line);
        });
        return id;
    }

    uint64_t location_id(const Lines& lines, const profile::Module* module) {
        const auto [entry, added] = locations_.try_emplace(lines, locations_.size() + 1);
        const uint64_t id = entry->second;
        if (!added) return id;
        const uint64_t mapping = mapping_id(module);
        add(ProfileField::location, [&] {
            message_.number(LocationField::id, id);
            message_.number(LocationField::mapping_id, mapping);
            for (const auto& line : lines) {
                message_.nested(LocationField::line, [&] {
                    message_.number(LineField::function_id, line.first);
                    message_.number(LineField::line, line.second);
                });
            }
        });
        return id;
    }

    /// Innermost first.
    std::vector<uint64_t> locations_of(const Stack& stack) {
        const std::vector<profile::Frame> frames = frames_of(selection_, stack);
        std::vector<uint64_t> locations;
        Lines lines;
        for (auto frame = frames.rbegin(); frame != frames.rend(); ++frame) {
            lines.emplace_back(function_id(*frame), frame->line);
            if (frame->inlined()) continue;
            locations.push_back(location_id(lines, names_.module_of(frame->function)));
            lines.clear();
        }
        return locations;
    }

    /// The rank is a string, because pprof drops a numeric label of 0.
    Labels labels_of(uint32_t thread) {
        const profile::Profile& profile = selection_.profile();
        const profile::Process& process = profile.processes[profile.threads[thread].process];
        Labels labels = {{string_id("thread"), string_id(label_of(profile, thread))},
                         {string_id("host"), string_id(table::printable(process.host))}};
        if (process.rank) labels.emplace_back(string_id("rank"), string_id(std::to_string(*process.rank)));
        if (process.step) labels.emplace_back(string_id("step"), string_id(std::to_string(*process.step)));
        return labels;
    }

    void add_sample(const Stack& stack, const Labels& labels) {
        const std::vector<uint64_t> locations = locations_of(stack);
        std::vector<int64_t> values = stack.amounts;
        values.push_back(stack.samples);
        add(ProfileField::sample, [&] {
            message_.column(SampleField::location_id, locations.size(), [&](size_t at) { return locations[at]; });
            message_.column(SampleField::value, values.size(), [&](size_t at) { return values[at]; });
            for (const auto& label : labels) {
                message_.nested(SampleField::label, [&] {
                    message_.number(LabelField::key, label.first);
                    message_.number(LabelField::str, label.second);
                });
            }
        });
    }

    const analysis::Selection& selection_;
    Names names_;
    std::vector<profile::MetricId> metrics_;
    std::string bytes_;
    std::vector<char> scratch_ = std::vector<char>(size_t{2} << 20);
    format::Message message_{scratch_};
    std::map<std::string, uint64_t> strings_;
    std::map<const profile::Module*, uint64_t> mappings_;
    std::map<std::pair<profile::FunctionId, std::optional<profile::FileId>>, uint64_t> functions_;
    std::map<Lines, uint64_t> locations_;
};

}  // namespace

void write_pprof(const analysis::Selection& selection, std::ostream& out) {
    write_gzipped(PprofMessage(selection).bytes(), out);
}

}  // namespace strobo::exports
