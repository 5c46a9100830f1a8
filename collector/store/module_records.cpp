#include "collector/store/module_records.h"

#include <sys/auxv.h>

#include "collector/store/kept_binaries.h"
#include "collector/store/profile_file.h"
#include "collector/system/log.h"
#include "collector/unwind/rule_cache.h"

namespace strobo::collector {
namespace {

constexpr uint32_t kModuleIds = 1U << (64 - format::Frame::kOffsetBits);

/// Indexed by id, and filled from 1 upwards.
std::atomic<uint64_t> module_identities[kModuleIds];
std::atomic<bool> module_is_recorded[kModuleIds];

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

uint64_t identity_of(const Image& image, const Path& name) noexcept {
    uint64_t hash = settings::hash_of(image.build_id(), settings::hash_of(name.view()));
    if (image.build_id().empty() && !image.object().permanent) {
        const struct stat file = status_of(name.c_str());
        hash = settings::hash_of(Text<64>(file.st_ino, " ", nanoseconds_of(file.st_mtim)).view(), hash);
        hash = settings::hash_of(image.first_bytes(), hash);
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

/// The loader's name can be relative to a directory that the program has left.
void find_mapped_path(uintptr_t address, Path& path) noexcept {
    // Not /proc/self, whose maps are empty once the main thread has ended.
    File("/proc/thread-self/maps", O_RDONLY).find_line([&](std::string_view line) {
        if (number_in(take_field(line, '-'), 16) > address) return true;
        if (number_in(line, 16) <= address || line.find('/') == std::string_view::npos) return false;
        line.remove_prefix(line.find('/'));
        constexpr std::string_view kDeleted = " (deleted)";
        if (line.ends_with(kDeleted)) line.remove_suffix(kDeleted.size());
        path = Path(line);
        return true;
    });
}

int write_module(uint32_t id, const Image& image, Path& path) noexcept {
    const bool is_vdso = image.object().header == getauxval(AT_SYSINFO_EHDR);
    const bool is_collector = image.extent().holds(reinterpret_cast<uintptr_t>(&record_module));
    const bool is_roundabout = !path.view().starts_with('/') || path.view().starts_with("/proc/");
    if (!is_vdso && is_roundabout) find_mapped_path(image.object().header, path);
    const auto file = is_vdso ? std::nullopt : find_loaded_file(image, path);
    debug("module ", id, " is ", path.view());

    const int error = BlobWriter().write(format::BlobKind::modules, [&](format::Message& message) {
        message.nested(format::ModulesField::module, [&] {
            using Field = format::ModuleField;
            message.number(Field::id, id);
            message.text(Field::path, is_vdso ? "[vdso]" : path.view());
            if (!image.build_id().empty()) message.text(Field::build_id, image.build_id());
            if (file) message.number(Field::file_size, file->size);
            if (file) message.number(Field::file_mtime, file->modified);
            if (is_collector) message.number(Field::collector, 1);
        });
    });
    if (is_vdso) keep_vdso(image);
    if (file && !is_collector) keep_binary(image, path, *file);
    return error;
}

}  // namespace

uint32_t record_module(const Image& image) noexcept {
    Path name("");
    copy_loader_name(image, name);
    const uint32_t id = id_of_identity(identity_of(image, name));
    if (id == 0 || module_is_recorded[id].exchange(true)) return id;
    run_errand([&] { module_is_recorded[id] = write_module(id, image, name) == 0; });
    return id;
}

void forget_module_records() noexcept {
    for (uint32_t id = 1; id < kModuleIds && module_identities[id] != 0; ++id) module_is_recorded[id] = false;
}

}  // namespace strobo::collector
