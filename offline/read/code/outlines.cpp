#include "offline/read/code/outlines.h"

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
            for (const auto& stretch : machine_code::outline_of(image, offset)) known[stretch.extent.end] = stretch;
            if (is_known()) return;
            const machine_code::Extent extent =
                image.extent_at(offset).value_or(machine_code::Extent{offset, offset + 1});
            known[extent.end] = {extent};
        });
    }
    return is_known() ? known.upper_bound(offset)->second : machine_code::Stretch();
}

}  // namespace strobo::read
