#pragma once
// The three ways to a register from user space: msr-safe's batch ioctl, its per-CPU devices, and the kernel's own.

#include <filesystem>
#include <map>
#include <span>
#include <stdexcept>
#include <vector>

#include "offline/stat/msr/descriptor.h"
#include "offline/stat/msr/registers.h"

namespace strobo::msr {

/// Its text names the device or register, the cause, and what an administrator would change.
struct Refusal : std::runtime_error {
    using std::runtime_error::runtime_error;
};

struct Access {
    unsigned cpu;
    Address address;
    uint64_t value = 0;
    int error = 0;  ///< An errno, once the access has been tried.
};

class Device {
public:
    enum class Kind : uint8_t { batch, safe, plain };
    enum class Mode : uint8_t { read_only, read_write };

    /// The first kind of device that reads all of `wanted`, or else the one that reads most.
    /// Throws a Refusal that lists the three if none reads any.
    static Device choose(std::span<const unsigned> cpus, Mode mode, std::span<const Address> wanted);

    [[nodiscard]] std::string name() const;
    /// Why each of the wanted registers that can't be read can't be.
    [[nodiscard]] const std::map<Address, std::string>& unreadable() const { return unreadable_; }

    /// Each CPU's accesses happen in order. Both throw a Refusal that names every register that failed.
    void read(std::span<Access> accesses) const { transfer_or_throw(accesses, false); }
    void write(std::span<Access> accesses) const { transfer_or_throw(accesses, true); }
    [[nodiscard]] uint64_t read_one(unsigned cpu, Address address) const;
    /// Writes whichever registers it can.
    void write_each(std::span<Access> accesses) const;

private:
    Device(Kind kind, std::span<const unsigned> cpus, Mode mode);

    [[nodiscard]] std::filesystem::path path(const std::string& cpu) const;
    [[nodiscard]] Descriptor open_file(const std::filesystem::path& file, Mode mode) const;
    void transfer(std::span<Access> accesses, bool writing) const;
    void transfer_or_throw(std::span<Access> accesses, bool writing) const;
    [[nodiscard]] std::string explain(const Access& failed, bool writing) const;

    Kind kind_;
    Descriptor batch_;
    std::map<unsigned, Descriptor> per_cpu_;
    std::map<Address, std::string> unreadable_;
};

}  // namespace strobo::msr
