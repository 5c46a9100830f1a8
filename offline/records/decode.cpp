#include "offline/records/decode.h"

#include <fmt/core.h>

#include "offline/records/fields.h"

namespace strobo::records {
namespace {

// A table reads better than 60 lines of cases.
// clang-format off
Module decode_module(std::string_view message) {
    using enum format::ModuleField;
    Module module;
    for_each_field<format::ModuleField>(message, [&](auto field, Value value) {
        switch (field) {
            case id:         module.id = narrowed<uint16_t>(value.number); break;
            case path:       module.path = value.bytes; break;
            case build_id:   module.build_id = value.bytes; break;
            case file_size:  module.size = value.number; break;
            case file_mtime: module.mtime = value.number; break;
            case collector:  module.collector = value.number != 0; break;
            case real_path:  module.real_path = value.bytes; break;
        }
    });
    return module;
}

RegionName decode_region_name(std::string_view message) {
    using enum format::RegionNameField;
    RegionName region;
    for_each_field<format::RegionNameField>(message, [&](auto field, Value value) {
        switch (field) {
            case id:     region.id = narrowed<uint32_t>(value.number); break;
            case parent: region.parent = narrowed<uint32_t>(value.number); break;
            case name:   region.name = value.bytes; break;
        }
    });
    return region;
}

RegionTotals decode_region_totals(std::string_view message) {
    using enum format::RegionTotalsField;
    RegionTotals totals;
    std::vector<double> counts;
    for_each_field<format::RegionTotalsField>(message, [&](auto field, Value value) {
        switch (field) {
            case id:         totals.id = narrowed<uint32_t>(value.number); break;
            case tid:        totals.tid = narrowed<int>(value.number); break;
            case calls:      totals.calls = value.number; break;
            case wall:       totals.wall = value.amount(); break;
            case cpu:        totals.cpu = value.amount(); break;
            case event_name: totals.events.emplace_back(value.bytes, 0); break;
            case event_count:
                if (value.bytes.empty()) counts.push_back(signed_amount(value.number));
                for (Column column(value.bytes); !column.empty();) counts.push_back(signed_amount(column.take()));
                break;
        }
    });
    if (counts.size() < totals.events.size()) throw Damage("a region's event has no count");
    for (size_t i = 0; i < totals.events.size(); ++i) totals.events[i].second = counts[i];
    return totals;
}

OpenWait decode_open_wait(std::string_view message) {
    using enum format::OpenWaitField;
    OpenWait wait;
    for_each_field<format::OpenWaitField>(message, [&](auto field, Value value) {
        switch (field) {
            case serial: wait.thread.serial = value.number; break;
            case tid:    wait.thread.tid = narrowed<int>(value.number); break;
            case start:  wait.thread.start = value.amount(); break;
            case cpu:    wait.thread.cpu = value.amount(); break;
            case since:  wait.thread.last_seen = value.amount(); break;
            case openmp: wait.openmp = static_cast<format::OpenMpState>(narrowed<uint8_t>(value.number, 3)); break;
            case whole:  wait.whole = value.number != 0; break;
            case parked: wait.is_parked = value.number != 0; break;
            case frame:
                for (Column column(value.bytes); !column.empty();) wait.frames.push_back({column.take()});
                break;
        }
    });
    if (wait.frames.empty() || wait.frames.size() > kMaxStackFrames) throw Damage("a wait has no stack, or too deep a one");
    return wait;
}

}  // namespace

Header decode_header(std::string_view message) {
    using enum format::ProcessField;
    Header header;
    const auto count_if_known = [](Value value) {
        return value.number != 0 ? std::optional(value.amount() - 1) : std::nullopt;
    };
    for_each_field<format::ProcessField>(message, [&](auto field, Value value) {
        switch (field) {
            case host:          header.host = value.bytes; break;
            case pid:           header.pid = narrowed<int>(value.number); break;
            case rank:          header.rank = narrowed<uint32_t>(value.number); break;
            case job_size:      header.job_size = narrowed<uint32_t>(value.number); break;
            case launcher:      header.launcher = value.bytes; break;
            case rank_list:     header.rank_list = value.bytes; break;
            case argument:      header.command.push_back(value.text()); break;
            case cpu_model:     header.cpu_model = value.bytes; break;
            case start_time:    header.start_time = narrowed<int64_t>(value.number); break;
            case rate:          header.rate = narrowed<uint32_t>(value.number); break;
            case wall_clock:    header.wall_clock = value.number != 0; break;
            case stacks:        header.stacks = value.number != 0; break;
            case source:        header.source = value.bytes; break;
            case event:         header.events.push_back(value.text()); break;
            case cpu_at_start:  header.cpu_at_start = value.amount(); break;
            case cpu_at_launch: header.cpu_at_launch = value.amount(); break;
            case forked:        header.forked = value.number != 0; break;
            case flush_age:     header.flush_age = value.amount(); break;
            case note:          header.notes.push_back(value.text()); break;
            case step:          header.step = value.number; break;
            case loading_cost:  header.loading_cost = value.amount(); break;
            case most_loading:  header.most_loading = value.amount(); break;
            case tick:          header.tick = value.amount(); break;
            case count_at_start:  header.counts_at_start.push_back(count_if_known(value)); break;
            case count_at_launch: header.counts_at_launch.push_back(count_if_known(value)); break;
            case online_cpus:   header.host_facts.online_cpus = value.bytes; break;
            case core:          header.host_facts.cores.push_back(value.text()); break;
            case cpuset:        header.host_facts.cpuset = value.bytes; break;
            case cpu_quota:     header.host_facts.cpu_quota = value.amount() / 1000; break;
            case variable:      header.host_facts.variables.push_back(value.text()); break;
            case vector_bits:   header.host_facts.vector_bits = narrowed<uint16_t>(value.number); break;
            case host_memory:   header.host_facts.memory_bytes = value.amount(); break;
            case memory_limit:  header.host_facts.memory_limit = value.amount(); break;
            case memory_cgroup: header.host_facts.memory_cgroup = value.number; break;
            case amounts:       header.amounts = value.number; break;
            default:            break;
        }
    });
    if (header.events.size() > format::kMaxEvents) throw Damage("it has more than 32 events");
    return header;
}

End decode_end(std::string_view message) {
    using enum format::EndField;
    End end;
    for_each_field<format::EndField>(message, [&](auto field, Value value) {
        switch (field) {
            case ending:       end.ending = static_cast<format::Ending>(narrowed<uint8_t>(value.number, 2)); break;
            case time:         end.time = value.amount(); break;
            case cpu:          end.cpu = value.amount(); break;
            case lost_samples: end.loss.samples = value.number; break;
            case lost_cpu:     end.loss.cpu = value.amount(); break;
            case lost_errno:   end.loss.error = narrowed<int>(value.number); break;
            case own_cpu:      end.own_cpu = value.amount(); break;
            case own_calibrated_cpu: end.own_calibrated_cpu = value.amount(); break;
            case reason:       end.reason = value.bytes; break;
            case broken_pipes: end.broken_pipes = narrowed<uint32_t>(value.number); break;
            case exit_status:  end.exit_status = narrowed<uint8_t>(value.number); break;
        }
    });
    return end;
}
// clang-format on

std::vector<Module> decode_modules(std::string_view message) {
    std::vector<Module> modules;
    for_each_field<format::ModulesField>(message, [&](auto field, Value value) {
        if (field == format::ModulesField::module) modules.push_back(decode_module(value.bytes));
    });
    return modules;
}

void decode_loaded_code(std::string_view message, std::set<std::string>& paths) {
    for_each_field<format::ModulesField>(message, [&](auto field, Value value) {
        if (field == format::ModulesField::loaded_code) paths.emplace(value.bytes);
    });
}

std::vector<OpenWait> decode_open_waits(std::string_view message) {
    std::vector<OpenWait> waits;
    for_each_field<format::OpenWaitsField>(message, [&](auto field, Value value) {
        if (field == format::OpenWaitsField::wait) waits.push_back(decode_open_wait(value.bytes));
    });
    return waits;
}

JitPiece decode_jit_piece(std::string_view message) {
    JitPiece piece;
    for_each_field<format::JitMapField>(message, [&](auto field, Value value) {
        if (field == format::JitMapField::offset) piece.offset = value.number;
        if (field == format::JitMapField::text) piece.text = value.bytes;
    });
    return piece;
}

std::string decode_jit_symbols(std::string_view message) {
    std::string lines;
    for_each_field<format::JitSymbolsField>(message, [&](auto, Value symbol) {
        for_each_field<format::JitSymbolField>(symbol.bytes, [&](auto field, Value value) {
            lines += field == format::JitSymbolField::name
                         ? fmt::format("{}\n", value.bytes.substr(0, value.bytes.find('\n')))
                         : fmt::format("{:x} ", value.number);
        });
    });
    return lines;
}

Regions decode_regions(std::string_view message) {
    Regions regions;
    for_each_field<format::RegionsField>(message, [&](auto field, Value value) {
        if (field == format::RegionsField::name) regions.names.push_back(decode_region_name(value.bytes));
        if (field == format::RegionsField::totals) regions.totals.push_back(decode_region_totals(value.bytes));
    });
    return regions;
}

void decode_amounts(std::string_view message, Amounts& amounts) {
    for_each_field<format::AmountsField>(message, [&](auto field, Value value) {
        if (field == format::AmountsField::measured) amounts.measured |= value.number;
        if (field == format::AmountsField::mixed_up) amounts.are_files_mixed_up = true;
        if (field != format::AmountsField::name) return;
        uint16_t label = 0;
        for_each_field<format::LabelNameField>(value.bytes, [&](auto part, Value content) {
            if (part == format::LabelNameField::label) label = narrowed<uint16_t>(content.number);
            if (part == format::LabelNameField::text) amounts.names[label] = content.bytes;
        });
    });
}

Note decode_note(std::string_view message) {
    Note note;
    for_each_field<format::NoteField>(message, [&](auto field, Value value) {
        if (field == format::NoteField::text) note.text = value.bytes;
        if (field == format::NoteField::from_program) note.from_program = value.number != 0;
        if (field == format::NoteField::loss) note.loss = value.number != 0;
    });
    return note;
}

}  // namespace strobo::records
