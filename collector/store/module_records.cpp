#include "collector/store/module_records.h"

#include <sys/auxv.h>

#include "collector/python/interpreter.h"
#include "collector/store/jit_symbols.h"
#include "collector/store/journal.h"
#include "collector/store/writer.h"
#include "collector/system/log.h"
#include "collector/system/mappings.h"
#include "collector/system/memory.h"
#include "collector/unwind/module_file.h"
#include "runtime/safe/format/python.h"

namespace strobo::collector {
namespace {

constexpr uint32_t kModuleIds = format::kPythonModule;

/// Indexed by id, and filled from 1 upwards.
alignas(kLargeGlobal) std::atomic<uint64_t> module_identities[kModuleIds];
alignas(kLargeGlobal) std::atomic<bool> module_is_recorded[kModuleIds];
alignas(kLargeGlobal) std::atomic<uintptr_t> module_code[kModuleIds];

/// Each item is a MetModule, and then the three texts that it points to.
constinit Journal met_modules(InChild::wiped);
Journal::Cursor stored_modules, kept_modules;
int tries_to_keep;

void copy_loader_name(const Image& image, Path& name) noexcept {
    // In aligned pieces, since the string may end just before an unmapped page.
    constexpr size_t kPiece = 256;
    char piece[kPiece];
    for (uintptr_t at = image.object().name; at < image.object().name + PATH_MAX;) {
        const size_t size = kPiece - at % kPiece;
        if (!copy_if_readable(piece, at, size)) return;
        name.append({piece, strnlen(piece, size)});
        if (strnlen(piece, size) < size) return;
        at += size;
    }
}

uint64_t hash_of_start(AddressRange range, uintptr_t most_bytes, uint64_t hash) noexcept {
    char piece[2048];
    const uintptr_t end = std::min(range.end, range.start + most_bytes);
    for (uintptr_t at = range.start; at < end; at += sizeof piece) {
        const size_t size = std::min(sizeof piece, end - at);
        if (copy_if_readable(piece, at, size)) hash = settings::hash_of({piece, size}, hash);
    }
    return hash;
}

uint64_t identity_of(const Image& image, const Path& name) noexcept {
    uint64_t hash = settings::hash_of(image.build_id(), settings::hash_of(name.view()));
    if (image.build_id().empty() && !image.object().permanent) {
        // Asking for the file's time would wait for its file system, so a rebuilt plugin is told by its content.
        constexpr uintptr_t kBytesOfCode = uintptr_t{64} * 1024, kBytesOfConstants = uintptr_t{8} * 1024;
        hash = hash_of_start(image.extent(), kBytesOfCode, settings::hash_of(image.first_bytes(), hash));
        hash = hash_of_start(image.constants(), kBytesOfConstants, hash);
    }
    return hash | 1;
}

uint32_t id_of_identity(uint64_t identity) noexcept {
    for (uint32_t id = 1; id < kModuleIds; ++id) {
        uint64_t found = module_identities[id].load(std::memory_order_relaxed);
        if (found == 0 && module_identities[id].compare_exchange_strong(found, identity)) return id;
        if (found == identity) return id;
    }
    return 0;
}

Path without_deletion_mark(std::string_view path) noexcept {
    constexpr std::string_view kDeleted = " (deleted)";
    if (path.ends_with(kDeleted)) path.remove_suffix(kDeleted.size());
    return Path(path);
}

/// Asks the kernel about the one mapping that starts the module, which takes no descriptor and no search.
Path path_of_first_mapping(const Image& image) noexcept {
    const uintptr_t start = image.object().header;
    const auto header = read_or_zero<ElfW(Ehdr)>(start);
    ElfW(Phdr) first{};
    for (size_t i = 0; i < header.e_phnum && first.p_type != PT_LOAD; ++i) {
        first = read_or_zero<ElfW(Phdr)>(start + header.e_phoff + i * sizeof first);
    }
    char link[96];
    settings::Writer words(link);
    words.text("/proc/").number(raw_call(SYS_gettid)).text("/map_files/").number(start, 1, 16).text("-");
    words.number(in_whole_pages(start + first.p_filesz), 1, 16);
    char target[PATH_MAX];
    const long size = raw_call(SYS_readlinkat, AT_FDCWD, link, target, sizeof target);
    return without_deletion_mark({target, static_cast<size_t>(std::max(size, 0L))});
}

/// The collector, or a library that an option loads beside it.
bool is_ours(const Image& image, const Path& name) noexcept {
    return image.extent().holds(reinterpret_cast<uintptr_t>(&record_module)) ||
           settings::base_name(name.view()).starts_with(settings::kOwnLibraryPrefix);
}

void note_for_writer(uint32_t id, const Image& image, const Path& name) noexcept {
    const LoadedObject& object = image.object();
    const MetModule module{.id = id,
                           .is_program = name.view().empty(),
                           .is_vdso = object.header == getauxval(AT_SYSINFO_EHDR),
                           .is_collector = is_ours(image, name),
                           .header = object.header,
                           .bias = object.bias,
                           .first_bytes_size = image.first_bytes().size(),
                           .first_bytes_hash = settings::hash_of(image.first_bytes()),
                           .build_id = image.build_id()};
    const Path real_path = module.is_vdso || module.is_collector ? Path("") : path_of_first_mapping(image);
    const auto terminated = [](const Path& path) { return std::string_view(path.c_str(), path.view().size() + 1); };
    module_is_recorded[id] = met_modules.add(0, {{reinterpret_cast<const char*>(&module), sizeof module},
                                                 image.build_id(),
                                                 terminated(name),
                                                 terminated(real_path)}) != nullptr;
    want_writer_for_records();
}

/// `found_path` is room for a real path that the sample could not get.
MetModule module_in(const FileAccess& access, const Journal::Item& item, Path& found_path) noexcept {
    MetModule module{};
    std::memcpy(&module, item.bytes.data(), sizeof module);
    module.build_id = {item.bytes.data() + sizeof module, module.build_id.size()};
    module.name = module.build_id.end();
    module.real_path = module.name + std::strlen(module.name) + 1;
    if (module.real_path[0] != '\0' || module.is_vdso || module.is_collector) return module;
    find_mapping(access, [&](AddressRange range, std::string_view path) {
        if (range.holds(module.header)) found_path = without_deletion_mark(path);
        return range.end > module.header;
    });
    // Another module may have come to lie there.
    char start[kSmallestPage];
    if (copy_if_readable(start, module.header, sizeof start) && module.starts_with_its_bytes({start, sizeof start})) {
        module.real_path = found_path.c_str();
    }
    return module;
}

/// A descriptor of the file that was loaded, or -errno.
long open_loaded_file(const FileAccess& /*access*/, const MetModule& module) noexcept {
    // The kernel holds on to the main program's file, even when it has been replaced.
    for (const char* path : {module.real_path, module.is_program ? "/proc/thread-self/exe" : module.name}) {
        const long file = module.is_vdso
                              ? -ENOENT
                              : raw_call(SYS_openat, AT_FDCWD, path, O_RDONLY | O_NONBLOCK | O_CLOEXEC | O_NOCTTY);
        if (file < 0) continue;
        char start[kSmallestPage];
        const long size = raw_call(SYS_pread64, file, start, sizeof start, 0);
        if (module.starts_with_its_bytes({start, static_cast<size_t>(std::max(size, 0L))})) return file;
        raw_call(SYS_close, file);
    }
    return -ENOENT;
}

void encode_module(const MetModule& module, const File& file, format::Message& message) noexcept {
    using Field = format::ModuleField;
    const std::string_view name = module.name;
    const std::string_view real_path = module.real_path;
    // The loader's name is the one that users know, unless it only meant something in that process.
    const bool is_roundabout = !name.starts_with('/') || name.starts_with("/proc/") || name.starts_with("/dev/fd/");
    const std::string_view path = module.is_vdso ? "[vdso]" : is_roundabout && !real_path.empty() ? real_path : name;
    debug("module ", module.id, " is ", path);
    message.number(Field::id, module.id);
    message.text(Field::path, path);
    if (!real_path.empty() && real_path != path) message.text(Field::real_path, real_path);
    if (!module.build_id.empty()) message.text(Field::build_id, module.build_id);
    if (module.is_collector) message.number(Field::collector, 1);
    if (file.error() != 0 && !module.build_id.empty()) return;
    const struct stat status = size_and_time_of(module, file);
    message.number(Field::file_size, status.st_size);
    message.number(Field::file_mtime, nanoseconds_of(status.st_mtim));
}

}  // namespace

uint32_t record_module(const Image& image) noexcept {
    Path name("");
    copy_loader_name(image, name);
    const uint32_t id = id_of_identity(identity_of(image, name));
    if (id == 0) return 0;
    const bool is_new = !module_is_recorded[id].exchange(true);
    if (!is_new && !python::was_loaded_anew(image.object(), id)) return id;
    const ExportedSymbols symbols(image);
    python::look_for_interpreter(symbols, image.object(), id);
    look_for_jit_list(symbols);
    module_code[id] = image.extent().start;
    if (is_new) note_for_writer(id, image, name);
    return id;
}

void record_modules_of(std::span<const format::Frame> frames) noexcept {
    for (const format::Frame frame : frames) {
        if (frame.module() == 0 || frame.module() >= kModuleIds || module_is_recorded[frame.module()]) continue;
        if (Image image; image.find(module_code[frame.module()])) record_module(image);
    }
}

bool store_module_records(const FileAccess& access, PendingBlobs& pending) noexcept {
    const auto fill = [&](format::Message& message) {
        while (message.bytes().size() < format::kMaxMessageBytes / 2) {
            const auto item = met_modules.peek(stored_modules);
            if (!item) return;
            Path found_path("");
            const MetModule module = module_in(access, *item, found_path);
            const File file(access, open_loaded_file(access, module));
            if (file.error() == 0) read_module_file(module.id, module.bias, file.descriptor());
            look_for_jit_list(module.name, file, module.bias);
            message.nested(format::ModulesField::module, [&] { encode_module(module, file, message); });
            Journal::advance(stored_modules, *item);
        }
    };
    while (met_modules.peek(stored_modules)) {
        if (!pending.add(format::BlobKind::modules, fill)) return false;
    }
    return true;
}

bool keep_met_binaries(const FileAccess& access, PendingBlobs& pending, GoOn go_on) noexcept {
    // A copy that is cut off starts again from its beginning.
    constexpr int kMostTries = 3;
    while (const auto item = met_modules.peek(kept_modules)) {
        if (!go_on(access)) return false;
        Path found_path("");
        const MetModule module = module_in(access, *item, found_path);
        const bool settled =
            module.is_collector ||
            keep_binary(access, module, File(access, open_loaded_file(access, module)), pending, go_on);
        if (!settled && ++tries_to_keep < kMostTries) return false;
        tries_to_keep = 0;
        Journal::advance(kept_modules, *item);
    }
    return true;
}

void forget_module_records() noexcept {
    for (uint32_t id = 1; id < kModuleIds && module_identities[id] != 0; ++id) module_is_recorded[id] = false;
    met_modules.forget();
    stored_modules = kept_modules = {};
    tries_to_keep = 0;
}

}  // namespace strobo::collector
