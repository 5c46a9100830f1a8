#include "offline/symbols/tail_calls.h"

#include "offline/symbols/names.h"

namespace strobo::symbols {
namespace {

struct TailSearch {
    const SymbolTable& symbols;
    const Linkage& linkage;
    const IsReached& is_reached;
    std::vector<uint64_t> so_far;
    std::vector<std::vector<uint64_t>> ways;

    void follow(const Symbol& function) {
        constexpr size_t kLongestWay = 3;
        for (const auto [last_byte, target] : linkage.jumps_out_of(function)) {
            const std::string_view bound = linkage.callee_at(last_byte);
            // A library jumps to its own exported functions through the PLT too.
            const Symbol* next = bound.empty() ? symbols.starting_at(target) : symbols.exported_as(bound);
            const bool is_own_part = next != nullptr && stem_of(next->name) == stem_of(function.name);
            if ((next == nullptr && bound.empty()) || is_own_part || ways.size() > 1) continue;
            so_far.push_back(last_byte);
            if (is_reached(next)) {
                ways.push_back(so_far);
            } else if (next != nullptr && so_far.size() < kLongestWay) {
                follow(*next);
            }
            so_far.pop_back();
        }
    }
};

}  // namespace

std::vector<uint64_t> tail_jumps(const Symbol& entry, const SymbolTable& symbols, const Linkage& linkage,
                                 const IsReached& is_reached) {
    TailSearch search{symbols, linkage, is_reached};
    search.follow(entry);
    return search.ways.size() == 1 ? search.ways.front() : std::vector<uint64_t>();
}

}  // namespace strobo::symbols
