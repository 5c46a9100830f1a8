#include "offline/read/code/outlines.h"

#include "offline/machine_code/spin_search.h"

namespace strobo::read {

machine_code::Stretch Outlines::at(symbols::Binary* binary, uint64_t offset) {
    if (binary == nullptr) return {};
    auto& known = by_end_[binary];
    const auto is_known = [&] {
        const auto found = known.upper_bound(offset);
        return found != known.end() && found->second.extent.holds(offset);
    };
    if (!is_known()) {
        binary->inspect([&](const symbols::Binary::Insides& insides) {
            machine_code::Image image(insides);
            for (const auto& stretch : machine_code::outline_of(image, offset, with_spins_))
                known[stretch.extent.end] = stretch;
            if (is_known()) return;
            const machine_code::Extent extent =
                image.extent_at(offset).value_or(machine_code::Extent{offset, offset + 1});
            known[extent.end] = {extent};
        });
    }
    return is_known() ? known.upper_bound(offset)->second : machine_code::Stretch();
}

bool Outlines::may_read_counter(symbols::Binary& binary) {
    const auto [known, added] = counter_readers_.try_emplace(&binary);
    bool& may_read = known->second;
    if (added) {
        binary.inspect(
            [&](const symbols::Binary::Insides& insides) { may_read = machine_code::may_read_counter(insides.file); });
    }
    return may_read;
}

}  // namespace strobo::read
