// libunwind takes steps, and has no way to ask for a rule. So it is made to take one step on a made-up thread whose
// registers and stack hold tags, and the rule is read off the tags that come out.

#include "collector/unwind/libunwind/find_rule.h"

#include <libunwind.h>

#include <cstring>
#include <limits>

#include "collector/system/memory.h"
#include "collector/unwind/libunwind/embedded.h"

// Exported by libunwind for its own ptrace and core-file libraries, but in no header.
extern "C" int UNW_OBJ(dwarf_search_unwind_table)(unw_addr_space_t, unw_word_t, unw_dyn_info_t*, unw_proc_info_t*, int,
                                                  void*);

namespace strobo::collector {
namespace {

#if defined(__x86_64__)
constexpr int kSp = UNW_X86_64_RSP, kFp = UNW_X86_64_RBP, kExtra = UNW_X86_64_RBX, kPc = UNW_X86_64_RIP;
#else
constexpr int kSp = UNW_AARCH64_SP, kFp = UNW_AARCH64_X29, kExtra = UNW_AARCH64_X30, kPc = UNW_AARCH64_PC;
#endif

struct Libunwind {
    bool was_tried;
    unw_addr_space_t made_up_thread;  ///< Null if libunwind did not start.
    decltype(&unw_init_remote) init_remote;
    decltype(&unw_step) step;
    decltype(&unw_get_reg) get_reg;
    decltype(&UNW_OBJ(dwarf_search_unwind_table)) search_table;
} libunwind;

#define STROBO_QUOTED(name) #name
/// libunwind's headers turn each name into one that has the architecture in it.
#define STROBO_FROM_LIBUNWIND(function) \
    reinterpret_cast<decltype(&(function))>(pointer_to<void>(libunwind_symbol(STROBO_QUOTED(function))))

/// Something unknown plus an offset. Its bits lie above every real address, and survive libunwind's additions.
struct Tag {
    static constexpr int kShift = 52;
    static constexpr unw_word_t kZero = unw_word_t{1} << 40;
    static constexpr int kFirstLoad = 256;  ///< Origins below this are registers; the others are words read.
    int origin;
    int64_t offset;

    static Tag of(unw_word_t word) noexcept {
        return {static_cast<int>(word >> kShift) - 1,
                static_cast<int64_t>((word & ((unw_word_t{1} << kShift) - 1)) - kZero)};
    }
    static unw_word_t word_for(int origin) noexcept { return static_cast<unw_word_t>(origin + 1) << kShift | kZero; }
};

struct Step {
    static constexpr int kMaxLoads = 64;
    const UnwindTables& tables;
    uintptr_t address;
    MemoryReader memory;
    bool described = false;
    int load_count = 0;
    Tag loads[kMaxLoads];

    /// Where `value` was read from; an origin of -1 if it wasn't.
    [[nodiscard]] Tag place_of(Tag value) const noexcept {
        const int load = value.origin - Tag::kFirstLoad;
        return load >= 0 && load < load_count && value.offset == 0 ? loads[load] : Tag{-1, 0};
    }
};

int read_word(unw_addr_space_t /*space*/, unw_word_t address, unw_word_t* value, int write, void* argument) noexcept {
    auto& step = *static_cast<Step*>(argument);
    if (write != 0 || step.load_count == Step::kMaxLoads) return -UNW_EINVAL;
    *value = 0;
    if (address >= step.tables.start && address < step.tables.end && address % sizeof *value == 0) {
        if (!step.memory.read_word(address, *value)) return -UNW_EINVAL;
    } else if (const Tag place = Tag::of(address); place.origin >= 0) {
        *value = Tag::word_for(Tag::kFirstLoad + step.load_count);
        step.loads[step.load_count++] = place;
    }
    return 0;
}

int read_register(unw_addr_space_t /*space*/, unw_regnum_t number, unw_word_t* value, int write,
                  void* argument) noexcept {
    if (write == 0) *value = number == kPc ? static_cast<Step*>(argument)->address : Tag::word_for(number);
    return 0;
}

int find_procedure(unw_addr_space_t space, unw_word_t address, unw_proc_info_t* procedure, int need_rules,
                   void* argument) noexcept {
    // Version 1 with a sorted table of 32-bit offsets, which is what every linker writes.
    constexpr uint8_t kUsualStart[] = {1, 0x1b, 0x03, 0x3b};
    struct Header {
        uint8_t start[4];
        int32_t frames;
        uint32_t count;
    };
    auto& step = *static_cast<Step*>(argument);
    Header header{};
    // Any error but "no information", which would set libunwind guessing.
    if (address != step.address || !step.memory.read(step.tables.header, header) ||
        std::memcmp(header.start, kUsualStart, sizeof kUsualStart) != 0) {
        return -UNW_EINVAL;
    }
    unw_dyn_info_t table{};
    table.format = UNW_INFO_FORMAT_REMOTE_TABLE;
    table.end_ip = std::numeric_limits<unw_word_t>::max();
    table.u.rti.segbase = step.tables.header;
    table.u.rti.table_data = step.tables.header + sizeof(Header);
    table.u.rti.table_len = header.count * (2 * sizeof(int32_t)) / sizeof(unw_word_t);
    step.described = libunwind.search_table(space, address, &table, procedure, need_rules, argument) >= 0;
    return step.described ? 0 : -UNW_EINVAL;
}

template <typename Narrow>
bool narrow(int64_t value, Narrow& result) noexcept {
    result = static_cast<Narrow>(value);
    return result == value;
}

Tag register_after(unw_cursor_t& cursor, int number) noexcept {
    unw_word_t value = 0;
    return Tag::of(libunwind.get_reg(&cursor, number, &value) == 0 ? value : 0);
}

Rule::Saved find_saved(const Step& step, Tag value, int number, Tag return_place, int16_t& offset) noexcept {
    if (value.origin == number && value.offset == 0) return Rule::Saved::unchanged;
    const Tag place = step.place_of(value);
    if (place.origin == return_place.origin && narrow(place.offset - return_place.offset, offset)) {
        return Rule::Saved::near_return;
    }
    return place.origin == kFp && narrow(place.offset, offset) ? Rule::Saved::near_fp : Rule::Saved::lost;
}

bool find_base(const Step& step, Tag frame, Rule& rule) noexcept {
    if (const Tag place = step.place_of(frame); place.origin == kFp) {
        rule.base = Rule::Base::word_at_fp;
        return narrow(place.offset, rule.frame_offset);
    }
    rule.base = frame.origin == kSp ? Rule::Base::sp : frame.origin == kFp ? Rule::Base::fp : Rule::Base::extra;
    return (rule.base != Rule::Base::extra || frame.origin == kExtra) && narrow(frame.offset, rule.frame_offset);
}

Rule rule_of(const Step& step, unw_cursor_t& caller) noexcept {
    Rule rule{};
    const Tag frame = register_after(caller, UNW_REG_SP);
    const Tag return_address = register_after(caller, UNW_REG_IP);
    if (!find_base(step, frame, rule)) return {};
    Tag return_place = step.place_of(return_address);
    if (return_address.origin == kExtra && kExtra == UNW_REG_IP) {
        rule.kind = Rule::Kind::return_in_link_register;
        return_place = frame;
    } else if (return_place.origin == frame.origin && narrow(return_place.offset - frame.offset, rule.return_offset)) {
        rule.kind = Rule::Kind::return_on_stack;
    } else {
        return {};
    }
    rule.fp = find_saved(step, register_after(caller, kFp), kFp, return_place, rule.fp_offset);
    rule.extra = find_saved(step, register_after(caller, kExtra), kExtra, return_place, rule.extra_offset);
    return rule;
}

void start_libunwind() noexcept {
    libunwind = {true};
    const auto create = STROBO_FROM_LIBUNWIND(unw_create_addr_space);
    const auto set_caching = STROBO_FROM_LIBUNWIND(unw_set_caching_policy);
    libunwind.init_remote = STROBO_FROM_LIBUNWIND(unw_init_remote);
    libunwind.step = STROBO_FROM_LIBUNWIND(unw_step);
    libunwind.get_reg = STROBO_FROM_LIBUNWIND(unw_get_reg);
    libunwind.search_table = STROBO_FROM_LIBUNWIND(UNW_OBJ(dwarf_search_unwind_table));
    if (libunwind.search_table == nullptr || !relocate_libunwind()) return;
    unw_accessors_t accessors{};
    accessors.find_proc_info = find_procedure;
    accessors.put_unwind_info = [](unw_addr_space_t, unw_proc_info_t*, void*) {};
    accessors.get_dyn_info_list_addr = [](unw_addr_space_t, unw_word_t*, void*) { return -UNW_ENOINFO; };
    accessors.access_mem = read_word;
    accessors.access_reg = read_register;
    unw_addr_space_t space = create(&accessors, 0);
    if (space != nullptr && set_caching(space, UNW_CACHE_NONE) == 0) libunwind.made_up_thread = space;
}

}  // namespace

Rule find_rule(const UnwindTables& tables, uintptr_t address, bool stays_mapped) noexcept {
    if (!libunwind.was_tried) start_libunwind();
    if (libunwind.made_up_thread == nullptr || tables.header == 0) return {};
    Step step{tables, address, MemoryReader(stays_mapped ? AddressRange{tables.start, tables.end} : AddressRange{})};
    unw_cursor_t cursor;
    if (libunwind.init_remote(&cursor, libunwind.made_up_thread, &step) != 0) return {};
    const int outcome = libunwind.step(&cursor);
    if (outcome < 0 || !step.described) return {};
    return outcome == 0 ? Rule{Rule::Kind::outermost} : rule_of(step, cursor);
}

void restart_libunwind() noexcept { libunwind = {}; }

}  // namespace strobo::collector
