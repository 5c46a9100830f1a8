#pragma once

#include <set>

#include "offline/machine_code/function.h"

namespace strobo::machine_code {

/// Follows one iteration of a loop, to learn how its addresses move and which values it hands to the next. A place is a
/// register or a slot of the stack, and every value is told in terms of what the places held at the iteration's start.
class Iteration {
public:
    /// What the code around the instructions says of the registers.
    struct Registers {
        std::set<std::string> sometimes_written;  ///< An iteration can take a way that leaves them alone.
        std::set<std::string> element_strides;    ///< They hold the distance between the elements of an array.
    };

    Iteration(const Function& function, Registers registers) : function_(function), registers_(std::move(registers)) {}

    void run(const Meaning& instruction);
    /// Sets `contiguous`, `reduction` and `recurrence`.
    void describe(profile::LoopCopy& copy);

private:
    /// The places that a floating-point value comes from, and for each whether it was only ever added to.
    using Origins = std::map<std::string, bool>;

    struct Access {
        Linear address;
        uint32_t bytes;
        bool stores;
        Origins stored;
    };

    [[nodiscard]] Linear evaluated(const Linear& in_registers) const;
    [[nodiscard]] Origins origins_of(const std::string& place) const;
    /// By how much the value changes from one iteration to the next, if that is a constant.
    [[nodiscard]] std::optional<int64_t> step_of(const Linear& value) const;
    void find_steps();
    /// Whether an integer is made from its last value by more than adding to it, as a random number is.
    [[nodiscard]] bool has_integer_recurrence() const;
    /// Whether a branch keeps the least or the greatest value so far, and with it the counter.
    [[nodiscard]] bool keeps_place_of_extreme() const;
    void describe_accesses(const std::set<std::string>& carried, profile::LoopCopy& copy) const;

    const Function& function_;
    Registers registers_;
    std::set<std::string> slots_;
    std::set<std::string> compared_;  ///< The origins of the floating-point values that it compares.
    std::vector<Linear> integer_loads_, integer_stores_;  ///< Their addresses, outside the stack.
    std::map<std::string, Linear> integers_;
    std::map<std::string, Origins> floats_;
    /// Each value that is not linear gets a name, and is listed with its inputs.
    std::vector<std::pair<std::string, std::vector<Linear>>> opaque_;
    std::map<std::string, std::optional<int64_t>> steps_;
    std::vector<Access> accesses_;  ///< Of floating-point values outside the stack.
};

}  // namespace strobo::machine_code
