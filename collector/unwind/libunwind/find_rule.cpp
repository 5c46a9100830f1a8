// libunwind takes steps, and has no way to ask for a rule. So it is made to take one step on a made-up thread whose
// registers and stack hold tags, and the rule is read off the tags that come out.

#include "collector/unwind/libunwind/find_rule.h"

#include <libunwind.h>

#include <limits>

#include "collector/system/architecture.h"
#include "collector/unwind/libunwind/embedded.h"
#include "collector/unwind/symbolic.h"

// Exported by libunwind for its own ptrace and core-file libraries, but in no header.
extern "C" int UNW_OBJ(dwarf_search_unwind_table)(unw_addr_space_t, unw_word_t, unw_dyn_info_t*, unw_proc_info_t*, int,
                                                  void*);

namespace strobo::collector {
namespace {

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

#if defined(__x86_64__)
constexpr int kPcRegister = UNW_X86_64_RIP;
#else
constexpr int kPcRegister = UNW_AARCH64_PC;
#endif

/// A symbolic value as a word. Its bits lie above every real address, and survive libunwind's additions.
struct Tag {
    static constexpr int kShift = 52;
    static constexpr unw_word_t kZero = unw_word_t{1} << 40;

    static Symbolic meaning(unw_word_t word) noexcept {
        return {static_cast<int>(word >> kShift) - 1,
                static_cast<int64_t>((word & ((unw_word_t{1} << kShift) - 1)) - kZero)};
    }
    static unw_word_t of(int origin) noexcept { return static_cast<unw_word_t>(origin + 1) << kShift | kZero; }
};

/// A search table in the form of .eh_frame_hdr's: pairs of 32-bit offsets from `base`, to a function and to its entry.
struct SearchTable {
    uintptr_t base, address;
    size_t count;
};

/// Where libunwind is shown a table whose only entry lies at its base and comes before every function.
constexpr uintptr_t kOneEntryTable = 8;
constexpr unw_word_t kOneEntry = 0x80000000;

struct Step {
    static constexpr size_t kMaxLoads = 64;
    uintptr_t address;
    SearchTable table;
    AddressRange visible;  ///< Everything else reads as zero.
    uintptr_t shift;       ///< From the addresses that libunwind sees to the real ones.
    MemoryReader memory;
    bool described = false;
    size_t load_count = 0;
    Symbolic loads[kMaxLoads];
};

int read_word(unw_addr_space_t /*space*/, unw_word_t address, unw_word_t* value, int write, void* argument) noexcept {
    auto& step = *static_cast<Step*>(argument);
    if (write != 0 || step.load_count == Step::kMaxLoads) return -UNW_EINVAL;
    *value = 0;
    if (address == kOneEntryTable) {
        *value = kOneEntry;
    } else if (step.visible.holds(address) && address % sizeof *value == 0) {
        if (!step.memory.read_word(address + step.shift, *value)) return -UNW_EINVAL;
    } else if (const Symbolic place = Tag::meaning(address); place.origin >= 0) {
        *value = Tag::of(Symbolic::kFirstLoad + static_cast<int>(step.load_count));
        step.loads[step.load_count++] = place;
    }
    return 0;
}

int read_register(unw_addr_space_t /*space*/, unw_regnum_t number, unw_word_t* value, int write,
                  void* argument) noexcept {
    if (write == 0) *value = number == kPcRegister ? static_cast<Step*>(argument)->address : Tag::of(number);
    return 0;
}

int find_procedure(unw_addr_space_t space, unw_word_t address, unw_proc_info_t* procedure, int need_rules,
                   void* argument) noexcept {
    auto& step = *static_cast<Step*>(argument);
    // Any error but "no information", which would set libunwind guessing.
    if (address != step.address) return -UNW_EINVAL;
    unw_dyn_info_t table{};
    table.format = UNW_INFO_FORMAT_REMOTE_TABLE;
    table.end_ip = std::numeric_limits<unw_word_t>::max();
    table.u.rti.segbase = step.table.base;
    table.u.rti.table_data = step.table.address;
    table.u.rti.table_len = step.table.count * (2 * sizeof(int32_t)) / sizeof(unw_word_t);
    step.described = libunwind.search_table(space, address, &table, procedure, need_rules, argument) >= 0;
    return step.described ? 0 : -UNW_EINVAL;
}

Symbolic register_after(unw_cursor_t& cursor, int number) noexcept {
    unw_word_t value = 0;
    return Tag::meaning(libunwind.get_reg(&cursor, number, &value) == 0 ? value : 0);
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

Rule take_step(Step& step, int extra_register) noexcept {
    if (!libunwind.was_tried) start_libunwind();
    if (libunwind.made_up_thread == nullptr) return {};
    unw_cursor_t cursor;
    if (libunwind.init_remote(&cursor, libunwind.made_up_thread, &step) != 0) return {};
    const int outcome = libunwind.step(&cursor);
    if (outcome < 0 || !step.described) return {};
    if (outcome == 0) return {Rule::Kind::outermost};
    SymbolicCaller caller{register_after(cursor, UNW_REG_IP), register_after(cursor, UNW_REG_SP),
                          register_after(cursor, kFpRegister), register_after(cursor, extra_register), extra_register};
    caller.loads = {step.loads, step.load_count};
    return rule_for(caller);
}

}  // namespace

Rule find_rule(const UnwindTables& tables, uintptr_t address, bool stays_mapped, int extra_register) noexcept {
    Step step{address, {}, tables.segment, 0, MemoryReader(stays_mapped ? tables.segment : AddressRange{})};
    EhFrameHeader header{};
    if (tables.header == 0 || !step.memory.read(tables.header, header) || !header.has_table()) return {};
    step.table = {tables.header, tables.header + sizeof header, header.count};
    // An .eh_frame that needs relocating lies in a segment of its own.
    const uintptr_t frames = tables.header + offsetof(EhFrameHeader, frames) + header.frames;
    if (!tables.segment.holds(frames)) step.visible = {0, uintptr_t{1} << Tag::kShift};
    return take_step(step, extra_register);
}

Rule find_rule(const FrameSection& section, uintptr_t linked_address, int extra_register) noexcept {
    const uintptr_t entry = section.entry_before(linked_address);
    if (entry == 0) return {};
    const AddressRange visible = section.addresses();
    const uintptr_t shift = section.shift();
    Step step{linked_address,
              {entry, kOneEntryTable, 1},
              visible,
              shift,
              MemoryReader({visible.start + shift, visible.end + shift})};
    return take_step(step, extra_register);
}

void restart_libunwind() noexcept { libunwind = {}; }

}  // namespace strobo::collector
