#include "offline/symbols/scopes.h"

#include <dwarf.h>
#include <fmt/core.h>

#include <tuple>

namespace strobo::symbols {
namespace {

template <typename Visit>
void visit_children(Dwarf_Die parent, Visit visit) {
    Dwarf_Die child;
    for (bool more = dwarf_child(&parent, &child) == 0; more; more = dwarf_siblingof(&child, &child) == 0) visit(child);
}

bool is_lambda(Dwarf_Die type) {
    if (dwarf_tag(&type) != DW_TAG_structure_type && dwarf_tag(&type) != DW_TAG_class_type) return false;
    if (dwarf_hasattr(&type, DW_AT_name) != 0) return false;
    bool can_be_called = false;
    visit_children(type, [&](Dwarf_Die member) {
        can_be_called = can_be_called || text_attribute(member, DW_AT_name).starts_with("operator()");
    });
    return can_be_called;
}

auto place_in_source(Dwarf_Die entry) {
    return std::tuple(number_attribute(entry, DW_AT_decl_line), number_attribute(entry, DW_AT_decl_column), entry.addr);
}

int lambdas_before(Dwarf_Die lambda, Dwarf_Die holder, int depth = 0) {
    constexpr int kDeepestBlock = 200;
    int count = 0;
    visit_children(holder, [&](Dwarf_Die child) {
        if (dwarf_tag(&child) == DW_TAG_lexical_block && depth < kDeepestBlock)
            count += lambdas_before(lambda, child, depth + 1);
        if (is_lambda(child) && place_in_source(child) < place_in_source(lambda)) ++count;
    });
    return count;
}

}  // namespace

std::string name_of_scope(Dwarf_Die scope, Dwarf_Die holder) {
    if (const std::string_view name = text_attribute(scope, DW_AT_name); !name.empty()) return std::string(name);
    if (dwarf_tag(&scope) == DW_TAG_namespace) return "(anonymous namespace)";
    // By number as in a symbol, and not by line, so that a name outlasts most edits.
    return is_lambda(scope) ? fmt::format("{{lambda#{}}}", 1 + lambdas_before(scope, holder)) : "{unnamed type}";
}

}  // namespace strobo::symbols
