#include "collector/python/code_names.h"

#include "collector/python/interpreter.h"
#include "collector/store/journal.h"
#include "collector/store/store.h"
#include "collector/store/writer.h"
#include "collector/system/this_process.h"
#include "runtime/safe/format/python.h"

namespace strobo::collector::python {
namespace {

constexpr size_t kLongestName = 1024, kLongestFile = 4096, kLongestLineTable = size_t{40} * 1024;

/// An id is a place in these arrays, plus one.
struct CodeIds {
    static constexpr size_t kPlaces = size_t{1} << 18;
    static constexpr uint64_t kMostTries = 64;

    std::array<std::atomic<uint64_t>, kPlaces> hashes;  ///< Of the contents.
    std::array<std::atomic<const char*>, kPlaces> kept_items;
};
std::atomic<CodeIds*> code_ids;
bool names_are_kept;

/// What this process has met itself.
struct MetIds {
    /// Each hash lies on a page of its own, which is cold by the next sample. This one page has the latest ones.
    /// A hash's low bits choose its slot, so they are free to hold how many places were tried for it.
    std::array<std::atomic<uint64_t>, 512> recent;
    std::array<std::atomic<bool>, CodeIds::kPlaces> is_recorded;
};
std::atomic<MetIds*> met_ids;

template <typename Table>
Table* table_at(std::atomic<Table*>& place, InChild fate) noexcept {
    if (Table* none = nullptr; place == nullptr) place.compare_exchange_strong(none, map_own<Table>(fate));
    return place;
}

/// Starts an item of the journal. Its three texts follow.
struct MetCode {
    uint32_t id, first_line;
    uint32_t name_bytes, name_width, file_bytes, file_width, line_table_bytes;
};
constinit Journal met_code(InChild::kept);
Journal::Cursor stored_code;
std::atomic<bool> names_are_unwritten;
std::atomic<Nanoseconds> names_stored_at;
bool version_is_stored;

uint64_t mixed(uint64_t hash, uint64_t word) noexcept {
    const auto product = static_cast<__uint128_t>(hash ^ word) * 0x9e3779b97f4a7c15;
    return static_cast<uint64_t>(product >> 64) ^ static_cast<uint64_t>(product);
}

/// The content of an object is aligned, so its last word lies in a page that is known to be mapped.
uint64_t hash_of_content(std::string_view bytes, uint64_t hash) noexcept {
    hash = mixed(hash, bytes.size() + 0xd6e8feb86659fd93);
    for (size_t at = 0; at < bytes.size(); at += sizeof(uint64_t)) {
        uint64_t word = 0;
        __builtin_memcpy(&word, bytes.data() + at, sizeof word);
        hash = mixed(hash, word << 8 * (sizeof word - std::min(sizeof word, bytes.size() - at)));
    }
    return hash;
}

struct Id {
    uint32_t number;
    bool is_new;
};

Id id_of_hash(uint64_t hash, Footprint& footprint) noexcept {
    CodeIds* ids = table_at(code_ids, InChild::kept);
    MetIds* met = table_at(met_ids, InChild::wiped);
    if (ids == nullptr || met == nullptr) return {};
    const auto place_after = [&](uint64_t tried) {
        return static_cast<uint32_t>(((hash >> 32) + tried) % ids->hashes.size());
    };
    std::atomic<uint64_t>& recent = met->recent[hash % met->recent.size()];
    footprint.add(address_of(&recent), sizeof recent);
    if (const uint64_t tried = recent.load(std::memory_order_relaxed) ^ hash; tried < CodeIds::kMostTries)
        return {place_after(tried) + 1, false};
    for (uint64_t tried = 0; tried < CodeIds::kMostTries; ++tried) {
        const uint32_t place = place_after(tried);
        uint64_t found = ids->hashes[place].load(std::memory_order_relaxed);
        const bool takes_it = found == 0 && ids->hashes[place].compare_exchange_strong(found, hash);
        if (!takes_it && found != hash) continue;
        recent.store(hash ^ tried, std::memory_order_relaxed);
        return {place + 1, !met->is_recorded[place].exchange(true)};
    }
    return {};
}

void ask_for_writer() noexcept {
    // While a program imports its modules, nearly every sample meets new code.
    constexpr Nanoseconds kPause = 100 * kMillisecond;
    names_are_unwritten = true;
    note_unwritten(this_process.age());
    want_writer(names_stored_at == 0 ? 0 : names_stored_at + kPause);
}

void encode_code(std::string_view item, format::Message& message) noexcept {
    using enum format::PythonCodeField;
    MetCode code{};
    std::memcpy(&code, item.data(), sizeof code);
    const char* texts = item.data() + sizeof code;
    message.number(id, code.id);
    message.text(name, {texts, code.name_bytes});
    message.number(name_width, code.name_width);
    message.text(file, {texts + code.name_bytes, code.file_bytes});
    message.number(file_width, code.file_width);
    message.number(first_line, code.first_line);
    message.text(line_table, {texts + code.name_bytes + code.file_bytes, item.data() + item.size()});
}

}  // namespace

std::optional<uint32_t> CodeNames::id_of(uintptr_t code) noexcept {
    if (code != 0 && code == last_code_) return last_id_;
    if (!objects_.is_code(code)) return std::nullopt;
    objects_.footprint.add(code, layout_.code_line_table + sizeof(uintptr_t));
    if (const uintptr_t file = objects_.read_witness(code + layout_.code_file); file != last_file_ || file == 0) {
        const auto text = objects_.text_of(file, kLongestFile);
        if (!text) return std::nullopt;
        last_file_ = file;
        file_ = *text;
        file_hash_ = hash_of_content(file_.bytes, file_.width);
    }
    const auto first_line = objects_.read_witness<uint32_t>(code + layout_.code_first_line);
    const auto name = objects_.text_of(objects_.read_witness(code + layout_.code_name), kLongestName);
    const auto lines = objects_.bytes_of(objects_.read_witness(code + layout_.code_line_table), kLongestLineTable);
    if (!name || !lines) return std::nullopt;
    objects_.watch(name->bytes);

    constexpr uint64_t kNotEmpty = uint64_t{1} << 63;
    const uint64_t hash = hash_of_content(*lines, hash_of_content(name->bytes, file_hash_ + first_line));
    const Id id = id_of_hash(hash | kNotEmpty, objects_.footprint);
    if (id.is_new) {
        const MetCode met{id.number,
                          first_line,
                          static_cast<uint32_t>(name->bytes.size()),
                          name->width,
                          static_cast<uint32_t>(file_.bytes.size()),
                          file_.width,
                          static_cast<uint32_t>(lines->size())};
        const char* item =
            met_code.add(0, {{reinterpret_cast<const char*>(&met), sizeof met}, name->bytes, file_.bytes, *lines});
        if (names_are_kept) code_ids.load()->kept_items[id.number - 1] = item;
        ask_for_writer();
    }
    last_code_ = code;
    return last_id_ = id.number;
}

void keep_code_names() noexcept { names_are_kept = true; }

void record_names_of(std::span<const format::Frame> frames) noexcept {
    CodeIds* ids = code_ids;
    MetIds* met = ids != nullptr ? table_at(met_ids, InChild::wiped) : nullptr;
    for (const format::Frame frame : frames) {
        const uint32_t id = frame.module() == format::kPythonModule ? format::PythonFrame::in(frame).code : 0;
        const char* item = met != nullptr && id != 0 ? ids->kept_items[id - 1].load() : nullptr;
        if (item == nullptr || met->is_recorded[id - 1].exchange(true)) continue;
        MetCode code{};
        std::memcpy(&code, item, sizeof code);
        met_code.add(0, {{item, sizeof code + code.name_bytes + code.file_bytes + code.line_table_bytes}});
        ask_for_writer();
    }
}

bool has_unwritten_names() noexcept { return names_are_unwritten.load(std::memory_order_relaxed); }

bool store_code_names(PendingBlobs& pending) noexcept {
    const Interpreter* found = interpreter;
    if (found == nullptr) return true;
    if (names_are_unwritten.exchange(false)) names_stored_at = this_process.age();
    const auto fill = [&](format::Message& message) {
        message.number(format::PythonField::minor_version, found->layout.minor_version);
        version_is_stored = true;
        while (message.bytes().size() < format::kMaxMessageBytes / 2) {
            const auto item = met_code.peek(stored_code);
            if (!item) return;
            message.nested(format::PythonField::code, [&] { encode_code(item->bytes, message); });
            Journal::advance(stored_code, *item);
        }
    };
    while (!version_is_stored || met_code.peek(stored_code)) {
        if (!pending.add(format::BlobKind::python, fill)) return false;
    }
    if (!names_are_kept) met_code.discard_before(stored_code);
    return true;
}

void forget_code_names() noexcept {
    if (interpreter == nullptr) return;
    met_ids = nullptr;
    met_code.forget();
    stored_code = {};
    names_are_unwritten = version_is_stored = false;
    names_stored_at = 0;
}

}  // namespace strobo::collector::python
