#include "offline/stat/msr/device.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/ioctl.h>

#include <algorithm>
#include <cstring>
#include <optional>
#include <set>

namespace strobo::msr {
namespace {

std::filesystem::path device_folder() { return "/dev/cpu"; }

struct BatchOperation {
    uint16_t cpu;
    uint16_t is_read;
    int32_t negated_errno;
    uint32_t address;
    uint32_t padding;
    uint64_t value;
    uint64_t write_mask;
};

struct Batch {
    uint32_t count;
    uint32_t version;
    BatchOperation* operations;
};

constexpr unsigned long kBatchRequest = _IOWR('c', 0xA2, Batch);
// A later layout gives `is_read` the opposite meaning; stating ours makes such a driver refuse rather than write.
constexpr uint32_t kBatchVersion = 0x010800;

void transfer_batch(int device, std::span<Access> accesses, bool writing) {
    std::vector<BatchOperation> operations;
    for (const Access& access : accesses) {
        operations.push_back({.cpu = static_cast<uint16_t>(access.cpu),
                              .is_read = static_cast<uint16_t>(!writing),
                              .address = access.address,
                              .value = access.value});
    }
    Batch batch{static_cast<uint32_t>(operations.size()), kBatchVersion, operations.data()};
    const int failure = ioctl(device, kBatchRequest, &batch) == 0 ? 0 : errno;
    const bool blamed = std::ranges::any_of(operations, &BatchOperation::negated_errno);
    for (size_t i = 0; i < accesses.size(); i++) {
        accesses[i].value = operations[i].value;
        accesses[i].error = blamed ? -operations[i].negated_errno : failure;
    }
}

void transfer_one(int device, Access& access, bool writing) {
    const ssize_t size = writing ? pwrite(device, &access.value, sizeof access.value, access.address)
                                 : pread(device, &access.value, sizeof access.value, access.address);
    access.error = size < 0 ? errno : 0;
    if (size >= 0 && size != sizeof access.value) access.error = EIO;
}

const char* way_to_open(Device::Kind kind, int error) {
    const bool plain = kind == Device::Kind::plain;
    if (error == ENOENT || error == ENXIO) {
        return plain ? "An administrator can run 'modprobe msr'" : "An administrator can load the msr-safe module";
    }
    return plain ? "It needs root, or CAP_SYS_RAWIO and access to the file"
                 : "An administrator can give your group read and write access to it";
}

/// Up to version 1.4, msr-safe had another name for it.
std::filesystem::path allowlist_path() {
    const auto older = device_folder() / "msr_whitelist";
    return std::filesystem::exists(older) ? older : device_folder() / "msr_allowlist";
}

}  // namespace

Device::Device(Kind kind, std::span<const unsigned> cpus, Mode mode) : kind_(kind) {
    if (kind == Kind::batch) {
        batch_ = open_file(path(""), mode);
        return;
    }
    for (const unsigned cpu : cpus) per_cpu_[cpu] = open_file(path(std::to_string(cpu)), mode);
}

Device Device::choose(std::span<const unsigned> cpus, Mode mode, std::span<const Address> wanted) {
    std::optional<Device> best;
    std::vector<std::string> reasons;
    for (const Kind kind : {Kind::batch, Kind::safe, Kind::plain}) {
        try {
            Device device(kind, cpus, mode);
            for (const Address address : wanted) {
                Access trial{cpus.front(), address};
                device.transfer({&trial, 1}, false);
                if (trial.error != 0) device.unreadable_[address] = device.explain(trial, false);
            }
            if (device.unreadable_.empty()) return device;
            for (const auto& [address, reason] : device.unreadable_) reasons.push_back(reason);
            const size_t fewest = best ? best->unreadable_.size() : wanted.size();
            if (device.unreadable_.size() < fewest) best = std::move(device);
        } catch (const Refusal& refusal) {
            reasons.emplace_back(refusal.what());
        }
    }
    if (!best) throw Refusal(fmt::format("{}", fmt::join(reasons, "\n")));
    return std::move(*best);
}

std::string Device::name() const { return path("N"); }

std::filesystem::path Device::path(const std::string& cpu) const {
    if (kind_ == Kind::batch) return device_folder() / "msr_batch";
    return device_folder() / cpu / (kind_ == Kind::safe ? "msr_safe" : "msr");
}

Descriptor Device::open_file(const std::filesystem::path& file, Mode mode) const {
    Descriptor device(open(file.c_str(), (mode == Mode::read_write ? O_RDWR : O_RDONLY) | O_CLOEXEC));
    if (device) return device;
    const int error = errno;
    throw Refusal(fmt::format("{}: {}. {}.", file.string(), std::strerror(error), way_to_open(kind_, error)));
}

void Device::transfer(std::span<Access> accesses, bool writing) const {
    if (accesses.empty()) return;
    if (kind_ == Kind::batch) return transfer_batch(batch_.get(), accesses, writing);
    for (Access& access : accesses) transfer_one(per_cpu_.at(access.cpu).get(), access, writing);
}

void Device::transfer_or_throw(std::span<Access> accesses, bool writing) const {
    transfer(accesses, writing);
    std::set<Address> named;
    std::vector<std::string> reasons;
    for (const Access& access : accesses) {
        if (access.error != 0 && named.insert(access.address).second) reasons.push_back(explain(access, writing));
    }
    if (!reasons.empty()) throw Refusal(fmt::format("{}", fmt::join(reasons, "\n")));
}

uint64_t Device::read_one(unsigned cpu, Address address) const {
    Access access{cpu, address};
    read({&access, 1});
    return access.value;
}

void Device::write_each(std::span<Access> accesses) const {
    // One refused operation would cancel a whole batch.
    for (Access& access : accesses) transfer({&access, 1}, true);
}

std::string Device::explain(const Access& failed, bool writing) const {
    const std::string device = path(std::to_string(failed.cpu));
    const std::string target = describe(failed.address);
    const char* verb = writing ? "write" : "read";
    if (kind_ != Kind::plain && (failed.error == EACCES || failed.error == EROFS)) {
        return fmt::format("{}: the allowlist refuses to {} register {}. An administrator can {} {}.", device, verb,
                           target, writing ? "give it a write mask in" : "add it to", allowlist_path().string());
    }
    if (failed.error == EIO) {
        return fmt::format("{}: the CPU or the hypervisor refuses to {} register {}.", device, verb, target);
    }
    if (writing && failed.error == EPERM) {
        return fmt::format(
            "{}: the kernel forbids writing register {}. An administrator can lift kernel lockdown, or set "
            "msr.allow_writes=on.",
            device, target);
    }
    return fmt::format("{}: can't {} register {} of CPU {}: {}.", device, verb, target, failed.cpu,
                       std::strerror(failed.error));
}

}  // namespace strobo::msr
