#pragma once

#include <array>
#include <atomic>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <unordered_map>

#include "offline/symbols/binary_finder.h"
#include "offline/symbols/debug_units.h"

namespace strobo::symbols {

class DebugInfo;
class Linkage;
class SymbolTable;

/// Names the addresses of one module, each once. Any thread may call it, and its Sites last as long as it does.
class Binary {
public:
    /// `opened` counts the binaries that have been opened.
    Binary(Identity identity, const BinaryFinder& finder, Detail detail, std::atomic<size_t>& opened);
    ~Binary();

    const Site& site_at(uint64_t offset);
    /// Names these for later calls of `site_at`. All but the first binaries then give back their descriptors.
    void prepare(const std::vector<uint64_t>& offsets);

    struct Insides {
        const ElfFile& file;
        const SymbolTable& symbols;
        const Linkage& linkage;
        DebugInfo* debug_info;  ///< Null if no DWARF is read.
    };
    /// Calls `use`, unless the file is gone. It must not call this object.
    void inspect(const std::function<void(const Insides&)>& use);

    [[nodiscard]] const profile::Module& module() const { return module_; }
    [[nodiscard]] const Identity& identity() const { return identity_; }
    /// Whether `site_at` has done its slow work for good, so that there is no need to prepare.
    [[nodiscard]] bool is_warm() const { return warm_; }

    /// Why `site_at` gave an offset for a function that had a name when it ran.
    enum class Loss : uint8_t { none, file_gone, file_stripped, only_in_memory };
    [[nodiscard]] Loss loss() const { return loss_; }
    /// Only for when no thread calls `site_at` any more.
    [[nodiscard]] const DebugFindings& debug_findings() const { return debug_findings_; }

private:
    struct Contents;

    void open();
    const Site& known_site(uint64_t offset);
    Site look_up(uint64_t offset);
    void name_by_symbol(uint64_t offset, Site& site);
    bool exports(const std::string& stem);
    std::vector<const Site*> tail_calls_between(const Site& caller, const Site* reached);
    void close();
    [[nodiscard]] std::string name_by_offset(uint64_t offset) const;

    Identity identity_;
    const BinaryFinder& finder_;
    Detail detail_;
    profile::Module module_;
    std::atomic<size_t>& opened_;
    std::atomic<bool> warm_ = false;
    std::atomic<Loss> loss_ = Loss::none;

    std::mutex mutex_;
    DebugFindings debug_findings_;
    std::unique_ptr<Contents> contents_;
    const Exports exports_{[this](const std::string& stem) { return exports(stem); }};
    const TailCalls tail_calls_{
        [this](const Site& caller, const Site* reached) { return tail_calls_between(caller, reached); }};
    /// Listed when the file is closed, if a site refers to them.
    std::optional<std::set<std::string>> listed_exports_;
    std::set<Site> sites_;
    std::unordered_map<uint64_t, const Site*> by_offset_;
};

/// The binaries of one run. Any thread may call it.
class Binaries {
public:
    /// `kept_folder` holds the files that the collector kept.
    Binaries(const std::filesystem::path& kept_folder, Detail detail) : finder_(kept_folder), detail_(detail) {}

    Binary& get(const Identity& identity);
    [[nodiscard]] std::vector<const Binary*> all();

private:
    BinaryFinder finder_;
    Detail detail_;
    std::atomic<size_t> opened_ = 0;
    std::mutex mutex_;
    std::map<std::array<std::string, 3>, Binary> binaries_;  ///< By both paths and the kept file's name.
};

}  // namespace strobo::symbols
