#include "offline/machine_code/iteration.h"

#include <algorithm>

namespace strobo::machine_code {

Linear Iteration::evaluated(const Linear& in_registers) const {
    Linear value{{}, in_registers.constant};
    for (const auto& [place, multiple] : in_registers.terms) {
        const auto known = integers_.find(place);
        value =
            value.plus(known != integers_.end() ? known->second : Linear::of(place), static_cast<int64_t>(multiple));
    }
    return value;
}

Iteration::Origins Iteration::origins_of(const std::string& place) const {
    const auto known = floats_.find(place);
    return known != floats_.end() ? known->second : Origins{{place, true}};
}

void Iteration::run(const Meaning& instruction) {
    std::vector<std::string> reads = instruction.reads;
    std::vector<std::string> writes = instruction.writes;
    std::vector<Linear> inputs;
    const bool on_stack = instruction.address && function_.is_stack_slot(*instruction.address);
    const std::string slot =
        on_stack ? instruction.address->terms.begin()->first + std::to_string(instruction.address->constant) : "";
    if (on_stack) slots_.insert(slot);
    if (on_stack && instruction.loads) reads.push_back(slot);
    if (on_stack && instruction.stores) writes.push_back(slot);
    if (instruction.address && !on_stack) inputs.push_back(evaluated(*instruction.address));

    Origins origins;
    for (const std::string& place : reads) {
        const bool is_added = instruction.moves || std::ranges::count(instruction.addends, place) > 0 ||
                              (place == slot && instruction.operation == "add");
        for (const auto& [origin, only_added] : origins_of(place)) {
            bool& added = origins.try_emplace(origin, true).first->second;
            added = added && only_added && is_added;
        }
    }
    if (has(instruction.operation, "cmp") || has(instruction.operation, "comi")) {
        for (const auto& [origin, only_added] : origins) compared_.insert(origin);
    }
    if (!inputs.empty() && instruction.touches_vectors)
        accesses_.push_back({inputs.front(), instruction.bytes, instruction.stores, origins});
    if (!inputs.empty() && !instruction.touches_vectors) {
        if (instruction.loads) integer_loads_.push_back(inputs.front());
        if (instruction.stores) integer_stores_.push_back(inputs.front());
    }

    for (const std::string& place : reads) inputs.push_back(evaluated(Linear::of(place)));
    Linear result = Linear::of("#" + std::to_string(opaque_.size()));
    if (instruction.result) {
        result = evaluated(*instruction.result);
    } else if (instruction.moves && on_stack && reads.size() == 1 && writes.size() == 1) {
        result = inputs.back();
    } else {
        opaque_.emplace_back(result.terms.begin()->first, std::move(inputs));
    }
    if (const auto& step = instruction.base_step)
        integers_[step->first] = evaluated(Linear::of(step->first).plus(step->second));
    for (const std::string& place : writes) {
        integers_[place] = result;
        // A counter that is converted to floating point is no result of the iteration before.
        const bool holds_float = instruction.touches_vectors || instruction.work != Meaning::Work::other;
        floats_[place] = holds_float || instruction.moves ? origins : Origins();
    }
}

std::optional<int64_t> Iteration::step_of(const Linear& value) const {
    uint64_t step = 0;
    for (const auto& [name, multiple] : value.terms) {
        const auto known = steps_.find(name);
        if (known == steps_.end()) continue;
        if (!known->second) return std::nullopt;
        step += multiple * *known->second;
    }
    return static_cast<int64_t>(step);
}

void Iteration::find_steps() {
    for (const auto& [place, value] : integers_) {
        const Linear change = value.plus(Linear::of(place), -1);
        steps_[place] = change.terms.empty() ? std::optional<int64_t>(change.constant) : std::nullopt;
        // No element is smaller than this.
        if (change.terms.size() == 1 && registers_.element_strides.contains(change.terms.begin()->first))
            steps_[place] = sizeof(float);
        if (steps_[place] != 0 && registers_.sometimes_written.contains(place)) steps_[place] = std::nullopt;
    }
    for (const auto& [name, inputs] : opaque_) {
        const bool is_fixed = std::ranges::all_of(inputs, [&](const Linear& input) { return step_of(input) == 0; });
        steps_[name] = is_fixed ? std::optional<int64_t>(0) : std::nullopt;
    }
}

bool Iteration::has_integer_recurrence() const {
    for (const auto& [place, value] : integers_) {
        if (place.starts_with('v') || slots_.contains(place)) continue;
        std::set<std::string> derived{place};
        const auto is_derived = [&](const Linear& one) {
            return std::ranges::any_of(one.terms, [&](const auto& term) { return derived.contains(term.first); });
        };
        for (const auto& [name, inputs] : opaque_) {
            if (std::ranges::any_of(inputs, is_derived)) derived.insert(name);
        }
        if (is_derived(value) && is_derived(value.plus(Linear::of(place), -1))) return true;
    }
    return std::ranges::any_of(integer_stores_, [&](const Linear& stored) {
        return step_of(stored) == 0 && std::ranges::any_of(integer_loads_, [&](const Linear& loaded) {
                   return loaded.terms == stored.terms && loaded.constant == stored.constant;
               });
    });
}

bool Iteration::keeps_place_of_extreme() const {
    const std::set<std::string>& kept = registers_.sometimes_written;
    return std::ranges::any_of(kept, [&](const std::string& place) { return compared_.contains(place); }) &&
           std::ranges::any_of(kept, [&](const std::string& place) {
               return !place.starts_with('v') && step_of(evaluated(Linear::of(place))) != 0;
           });
}

void Iteration::describe_accesses(const std::set<std::string>& carried, profile::LoopCopy& copy) const {
    bool moves = false;
    bool is_scattered = false;
    for (const Access& access : accesses_) {
        const std::optional<int64_t> step = step_of(access.address);
        uint64_t bytes_of_array = 0;
        for (const Access& other : accesses_) {
            if (other.address.terms != access.address.terms) continue;
            bytes_of_array += other.bytes;
            if (!access.stores || other.stores || !step) continue;
            const auto behind = static_cast<int64_t>(access.address.constant - other.address.constant);
            if (*step == 0 && behind == 0) copy.reduction = true;
            if (*step > 0 && behind > 0 && behind % *step == 0 && behind / *step <= 8) copy.recurrence = true;
            if (*step < -1 && behind < 0 && behind % *step == 0 && behind / *step <= 8) copy.recurrence = true;
        }
        // Vectors pay as long as the loop uses half of what it steps over.
        const auto reach = static_cast<int64_t>(2 * bytes_of_array);
        is_scattered = is_scattered || !step || *step > reach || *step < -reach;
        moves = moves || step != 0;
        if (access.stores && step != 0 &&
            std::ranges::any_of(access.stored, [&](const auto& origin) { return carried.contains(origin.first); }))
            copy.recurrence = true;
    }
    // A sum over a counter needs no array, unless a value decides when it ends or it is kept in memory.
    const bool sums_over_counter =
        !carried.empty() && compared_.empty() && slots_.empty() && integer_loads_.empty() &&
        copy.other_callee.empty() && copy.math_callee.empty() && std::ranges::none_of(accesses_, &Access::stores) &&
        std::ranges::any_of(steps_, [](const auto& step) { return step.second.value_or(0) != 0; });
    copy.contiguous = (moves || sums_over_counter) && !is_scattered;
}

void Iteration::describe(profile::LoopCopy& copy) {
    // Comparing each access with each other one takes too long beyond this.
    constexpr size_t kMostAccesses = 1000;
    find_steps();
    std::set<std::string> carried;
    for (const auto& [place, origins] : floats_) {
        const auto own = origins.find(place);
        // A value that is only spilled and loaded again stays the same.
        if (own == origins.end() || steps_[place]) continue;
        carried.insert(place);
        (own->second ? copy.reduction : copy.recurrence) = true;
    }
    if (accesses_.size() > kMostAccesses) return;
    describe_accesses(carried, copy);
    if (copy.contiguous && (has_integer_recurrence() || keeps_place_of_extreme())) copy.recurrence = true;
}

}  // namespace strobo::machine_code
