#pragma once
// The only code that writes to registers.

#include <optional>
#include <span>
#include <vector>

#include "offline/stat/msr/device.h"
#include "offline/stat/msr/processor.h"
#include "offline/stat/msr/saved_registers.h"

namespace strobo::msr {

struct CoreEvent {
    /// The vendor's event, unit mask, edge, invert and counter-mask bits, in a selector's layout.
    uint64_t code = 0;
    bool user = true;
    bool kernel = true;

    bool operator==(const CoreEvent&) const = default;
};

/// The event that perf's generic hardware event `config` stands for, if the vendor defines one for all its models.
std::optional<uint64_t> architectural_event(const Processor& processor, uint64_t config);

/// The fixed and general counters of some CPUs, set up to count for as long as this object lives.
class ProgrammedPmu {
public:
    /// The registers that the device should be able to read.
    static std::vector<Address> registers(const Processor& processor);

    /// Events get counters in order, as long as all fit on those that can count them. Throws a Refusal, with every
    /// register as it was, if anything else is counting or a register can't be set. The device must outlive this
    /// object.
    ProgrammedPmu(const Device& device, const Processor& processor, std::span<const unsigned> cpus,
                  std::span<const CoreEvent> events);

    /// The register that counts the event; none if the counters ran out.
    [[nodiscard]] std::optional<Address> counter_of(size_t event) const { return counters_.at(event); }
    /// Why an event has no counter.
    [[nodiscard]] const std::string& shortage(size_t event) const { return shortages_.at(event); }
    /// Empty while the counters count what we set; else says which register something else has changed.
    [[nodiscard]] std::string disturbance() const;

private:
    /// Control registers' new contents, under a mask of the bits that are ours.
    struct Setting {
        uint64_t bits = 0;
        uint64_t mask = 0;
    };

    void assign(const Processor& processor, std::span<const CoreEvent> events);
    /// False if no free fixed counter counts the event.
    bool assign_fixed(const Processor& processor, size_t index, const CoreEvent& event);
    void set(Address address, uint64_t bits, uint64_t mask);
    void enable(const Processor& processor, unsigned bit);
    void select(const Processor& processor, unsigned counter, uint64_t selector);
    void refuse_if_in_use(const Processor& processor, std::span<const unsigned> cpus) const;
    [[nodiscard]] std::optional<Access> first_difference() const;

    const Device& device_;
    std::vector<std::optional<Address>> counters_;
    std::map<size_t, std::string> shortages_;
    std::map<Address, Setting> settings_;
    std::vector<Access> written_;
    std::optional<SavedRegisters> saved_;
};

}  // namespace strobo::msr
