#include "offline/symbols/linkage.h"

#include <algorithm>

namespace strobo::symbols {
namespace {

constexpr std::string_view kEndBranch = "\xf3\x0f\x1e\xfa";
constexpr std::string_view kBoundPrefix = "\xf2";
constexpr std::string_view kJumpThroughSlot = "\xff\x25";
constexpr std::string_view kCallThroughSlot = "\xff\x15";
constexpr std::string_view kDirectCall = "\xe8";
constexpr std::string_view kDirectJump = "\xe9";

constexpr std::string_view kShortJump = "\xeb";
constexpr std::string_view kEndOfRetpoline = "\x24\xc3";
constexpr uint32_t kArmJumpByRegister = 0xd61f0000, kArmJumpByRegisterMask = 0xfeff0000;
constexpr uint32_t kArmLandingPad = 0xd503245f;
constexpr uint32_t kArmBranch = 0x05;
constexpr uint32_t kArmBranchAndLink = 0x25;

constexpr uint64_t sign_extended(uint64_t value, int bits) {
    return static_cast<uint64_t>(static_cast<int64_t>(value << (64 - bits)) >> (64 - bits));
}

constexpr uint64_t arm_branch_target(uint64_t address, uint32_t instruction) {
    return address + sign_extended(instruction, 26) * 4;
}

}  // namespace

Linkage::Linkage(const ElfFile& file, const SymbolTable& symbols) : file_(file), machine_(file.machine()) {
    size_t names = 0;
    if (elf_getshdrstrndx(file.elf(), &names) != 0) return;
    for (Elf_Scn* section = nullptr; (section = elf_nextscn(file.elf(), section)) != nullptr;) {
        GElf_Shdr header;
        const char* text = gelf_getshdr(section, &header) ? elf_strptr(file.elf(), names, header.sh_name) : nullptr;
        const std::string_view name = text != nullptr ? text : "";
        if (name == ".rela.plt" || name == ".rela.dyn") add_relocations(section, header, symbols);
        if (name.starts_with(".plt") || name == ".iplt") {
            plts_.push_back({header.sh_addr, header.sh_size, header.sh_entsize >= 8 ? header.sh_entsize : 16});
        }
    }
    std::ranges::stable_sort(slots_, {}, &Slot::address);
}

void Linkage::add_relocations(Elf_Scn* section, const GElf_Shdr& header, const SymbolTable& symbols) {
    Elf_Data* relocations = elf_getdata(section, nullptr);
    Elf_Scn* table = elf_getscn(file_.elf(), header.sh_link);
    GElf_Shdr table_header;
    if (relocations == nullptr || gelf_getshdr(table, &table_header) == nullptr) return;
    Elf_Data* entries = elf_getdata(table, nullptr);
    GElf_Rela relocation;
    for (int i = 0; gelf_getrela(relocations, i, &relocation) != nullptr; ++i) {
        const auto is = [&](uint64_t x86, uint64_t arm) {
            return GELF_R_TYPE(relocation.r_info) == (machine_ == EM_AARCH64 ? arm : x86);
        };
        GElf_Sym entry;
        if (is(R_X86_64_IRELATIVE, R_AARCH64_IRELATIVE)) {
            const Symbol* resolver = symbols.starting_at(relocation.r_addend);
            if (resolver != nullptr) slots_.push_back({relocation.r_offset, resolver->name.data()});
        } else if ((is(R_X86_64_JUMP_SLOT, R_AARCH64_JUMP_SLOT) || is(R_X86_64_GLOB_DAT, R_AARCH64_GLOB_DAT)) &&
                   gelf_getsym(entries, static_cast<int>(GELF_R_SYM(relocation.r_info)), &entry) != nullptr) {
            const char* name = elf_strptr(file_.elf(), table_header.sh_link, entry.st_name);
            if (name != nullptr) slots_.push_back({relocation.r_offset, name});
        }
    }
}

uint32_t Linkage::word_at(uint64_t address) const {
    uint32_t word = 0;
    file_.bytes_at(address, sizeof word).copy(reinterpret_cast<char*>(&word), sizeof word);
    return word;
}

std::string_view Linkage::symbol_in_slot(uint64_t slot) const {
    const auto next = std::ranges::upper_bound(slots_, slot, {}, &Slot::address);
    return next != slots_.begin() && next[-1].address == slot ? next[-1].symbol : "";
}

std::string_view Linkage::target_of_stub(uint64_t stub) const {
    if (machine_ == EM_X86_64) {
        for (const std::string_view prefix : {kEndBranch, kBoundPrefix}) {
            if (file_.bytes_at(stub, prefix.size()) == prefix) stub += prefix.size();
        }
        if (file_.bytes_at(stub, 2) != kJumpThroughSlot) return "";
        return symbol_in_slot(stub + 6 + sign_extended(word_at(stub + 2), 32));
    }
    if (machine_ != EM_AARCH64) return "";
    if (word_at(stub) == kArmLandingPad) stub += 4;
    // adrp x16, page; ldr x17, [x16, offset]
    const uint32_t page = word_at(stub);
    const uint32_t load = word_at(stub + 4);
    if ((page & 0x9f00001f) != 0x90000010 || (load & 0xffc003ff) != 0xf9400211) return "";
    const uint64_t pages = sign_extended((page >> 5 & 0x7ffff) << 2 | (page >> 29 & 3), 21);
    return symbol_in_slot(((stub >> 12) + pages) * 4096 + uint64_t{load >> 10 & 0xfff} * 8);
}

std::optional<std::string_view> Linkage::stub_at(uint64_t address) const {
    for (const Plt& plt : plts_) {
        if (address - plt.start >= plt.size) continue;
        if (machine_ != EM_AARCH64) return target_of_stub(address - (address - plt.start) % plt.entry_size);
        // Arm's stubs differ in length, and each ends with a branch to x17.
        constexpr uint32_t kBranchToTarget = 0xd61f0220;
        constexpr uint32_t kPadding = 0xd503201f;
        uint64_t stub = address & ~uint64_t{3};
        while (stub > plt.start && word_at(stub - 4) != kBranchToTarget && word_at(stub - 4) != kPadding) stub -= 4;
        return target_of_stub(stub);
    }
    return {};
}

std::string_view Linkage::callee_at(uint64_t address) const {
    const uint64_t next = address + 1;
    const uint32_t last_word = word_at(next - 4);
    if (machine_ == EM_AARCH64) {
        if (next % 4 != 0 || (last_word >> 26 != kArmBranchAndLink && last_word >> 26 != kArmBranch)) return "";
        return stub_at(arm_branch_target(next - 4, last_word)).value_or("");
    }
    const uint64_t target = next + sign_extended(last_word, 32);
    const std::string_view start = file_.bytes_at(next - 6, 2);
    if (start.ends_with(kDirectCall) || start.ends_with(kDirectJump)) return stub_at(target).value_or("");
    return start == kCallThroughSlot || start == kJumpThroughSlot ? symbol_in_slot(target) : "";
}

std::optional<uint64_t> Linkage::call_target_at(uint64_t address) const {
    const uint64_t next = address + 1;
    const uint32_t last_word = word_at(next - 4);
    if (machine_ == EM_AARCH64 && next % 4 == 0 && last_word >> 26 == kArmBranchAndLink)
        return arm_branch_target(next - 4, last_word);
    if (machine_ == EM_X86_64 && file_.bytes_at(next - 5, 1) == kDirectCall) return next + sign_extended(last_word, 32);
    return {};
}

std::vector<Linkage::Jump> Linkage::jumps_out_of(const Symbol& function) const {
    std::vector<Jump> jumps;
    const std::string_view code = file_.bytes_at(function.address, function.size);
    const auto segments = file_.code();
    const auto add = [&](size_t end, uint64_t target) {
        if (end <= code.size()) jumps.push_back({function.address + end - 1, target});
    };
    const auto add_direct = [&](size_t end, uint64_t target) {
        const auto holds_it = [&](const auto& segment) { return target - segment.first < segment.second.size(); };
        if (target - function.address >= function.size && std::ranges::any_of(segments, holds_it)) add(end, target);
    };
    for (size_t at = 0; machine_ == EM_AARCH64 && at < code.size(); at += 4) {
        const uint32_t word = word_at(function.address + at);
        if (word >> 26 == kArmBranch) add_direct(at + 4, arm_branch_target(function.address + at, word));
        const bool is_conditional = word >> 24 == 0x54 || (word >> 24 & 0x7e) == 0x34;
        if (is_conditional) add_direct(at + 4, function.address + at + sign_extended(word >> 5, 19) * 4);
        if ((word & kArmJumpByRegisterMask) == kArmJumpByRegister) add(at + 4, 0);
    }
    for (size_t at = 0; machine_ == EM_X86_64 && at + 1 < code.size(); ++at) {
        const std::string_view rest = code.substr(at);
        const uint64_t here = function.address + at;
        const auto far_target = [&](size_t size) { return here + size + sign_extended(word_at(here + size - 4), 32); };
        if (rest.starts_with(kShortJump))
            add_direct(at + 2, here + 2 + sign_extended(static_cast<uint8_t>(rest[1]), 8));
        // Many bytes look like a short branch, so only one to the start of a function counts.
        if (const uint64_t near = here + 2 + sign_extended(static_cast<uint8_t>(rest[1]), 8);
            (rest[0] & 0xf0) == 0x70 && near - function.address >= function.size &&
            file_.unwind_entry_start(near) == near)
            add(at + 2, near);
        if (rest.starts_with(kDirectJump)) add_direct(at + 5, far_target(5));
        if (rest[0] == '\x0f' && (rest[1] & 0xf0) == 0x80) add_direct(at + 6, far_target(6));
        if (rest.starts_with(kJumpThroughSlot)) {
            add(at + 6, far_target(6));
        } else if ((rest[0] == '\xff' && (rest[1] & 0x38) == 0x20) || rest.starts_with(kEndOfRetpoline)) {
            add(at + 2, 0);
        }
    }
    return jumps;
}

std::optional<uint64_t> Linkage::jump_target(const Symbol& function) const {
    uint64_t start = function.address;
    const uint64_t end = start + function.size;
    if (file_.bytes_at(start, 4) == kEndBranch || word_at(start) == kArmLandingPad) start += 4;
    if (machine_ == EM_X86_64 && end - start == 5 && file_.bytes_at(start, 1) == kDirectJump) {
        return end + sign_extended(word_at(start + 1), 32);
    }
    if (machine_ == EM_AARCH64 && end - start == 4 && word_at(start) >> 26 == kArmBranch) {
        return arm_branch_target(start, word_at(start));
    }
    return {};
}

}  // namespace strobo::symbols
