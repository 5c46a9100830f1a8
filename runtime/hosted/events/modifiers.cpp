#include "runtime/hosted/events/modifiers.h"

#include <algorithm>

#include "runtime/hosted/events/generic.h"
#include "runtime/hosted/machine/text.h"

namespace strobo::events {
namespace {

constexpr std::string_view kModeAndPrecisionLetters = "ukpUKP";
constexpr std::string_view kAllModifierLetters = "ukpUKPhHGISDWebR";
constexpr long kHighestPrecision = 3;

bool has_any_of(std::string_view text, std::string_view letters) {
    return text.find_first_of(letters) != std::string_view::npos;
}

bool consists_of(std::string_view text, std::string_view letters) {
    return !text.empty() && text.find_first_not_of(letters) == std::string_view::npos;
}

/// libpfm4's names have umasks and flags after their colons, and `L2_LINES_IN:S` must keep its `S`.
bool may_have_umasks(std::string_view name) {
    const std::string first = machine::lower_case(name.substr(0, name.find(':')));
    return !has_any_of(first, "/") && !first.starts_with("papi_") && !first.ends_with("fp-ops") && !find_generic(first);
}

[[noreturn]] void refuse_modifier(std::string_view name, const char* cause) {
    throw EventError(EventError::Kind::malformed, in_quotes(name) + " " + cause + ". Leave out the modifier");
}

}  // namespace

bool are_modifiers(std::string_view letters) { return consists_of(letters, kAllModifierLetters); }

std::string take_modifiers(std::string& name) {
    const bool ambiguous = may_have_umasks(name);
    std::string letters;
    for (size_t mark = 0; (mark = name.find_last_of(":/")) != std::string::npos;) {
        const std::string last = name.substr(mark + 1);
        const bool is_closed = name[mark] == ':' || name.find('/') != mark;
        const bool is_clear = !ambiguous || consists_of(last, kModeAndPrecisionLetters) || has_any_of(last, "ukp");
        if (!is_closed || !is_clear || !are_modifiers(last)) break;
        letters += last;
        name.resize(name[mark] == ':' ? mark : mark + 1);
    }
    return letters;
}

std::string add_modifiers(std::string name, std::string_view letters) {
    std::string all = take_modifiers(name);
    // The others say how perf should schedule or record a group, and have no place in a column's name.
    for (const char letter : letters) {
        if (has_any_of("SDWebH", {&letter, 1})) continue;
        if (letter == 'p' || all.find(letter) == std::string::npos) all += letter;
    }
    return all.empty() || name.ends_with('/') ? name + all : name + ":" + all;
}

bool can_count_one_mode(const Event& event) {
    return std::ranges::none_of(
        event.terms, [](const Term& term) { return term.parts.front().encoding.modes == perf::Modes::both; });
}

// Letters that this function doesn't mention leave the count as it is: `S`, `D`, `W`, `e` and `b` say how perf
// schedules or records the event, and `H` and `I` leave out guests and the idle task.
void apply_modifiers(std::string_view letters, std::string_view name, Event& event) {
    using perf::Modes;
    const bool user = has_any_of(letters, "uU");
    const bool kernel = has_any_of(letters, "kK");
    if (has_any_of(letters, "G") || (has_any_of(letters, "h") && !user && !kernel)) {
        refuse_modifier(name, "asks for a guest's or a hypervisor's events, which strobo doesn't count");
    }
    if (has_any_of(letters, "R")) refuse_modifier(name, "asks for a latency, and strobo only counts");
    if (user != kernel && !can_count_one_mode(event)) refuse_modifier(name, "can't be counted in one mode alone");
    const long precision = has_any_of(letters, "P") ? kHighestPrecision : std::ranges::count(letters, 'p');
    for (Term& term : event.terms) {
        for (Part& part : term.parts) {
            perf::Encoding& encoding = part.encoding;
            if (user || kernel) encoding.modes = user == kernel ? Modes::both : user ? Modes::user : Modes::kernel;
            encoding.precise = std::max<long>(encoding.precise, std::min(kHighestPrecision, precision));
        }
    }
    if (user != kernel) event.usage = perf::Usage::none;
}

}  // namespace strobo::events
