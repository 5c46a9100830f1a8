#include "runtime/hosted/events/event.h"

#include <algorithm>

namespace strobo::events {
namespace {

std::string refusal_opening(std::string_view name) { return "can't count " + in_quotes(name) + ": "; }

}  // namespace

EventError::EventError(std::string_view name, const perf::Refusal& refusal)
    : EventError(Kind::unavailable, refusal_opening(name) + refusal.reason + "; " + refusal.remedy) {
    using Cause = perf::Refusal::Cause;
    if (refusal.cause == Cause::paranoid || refusal.cause == Cause::filter) kind_ = Kind::forbidden;
    cause_start_ = refusal_opening(name).size();
}

std::string in_quotes(std::string_view text) {
    constexpr size_t kLongest = 160;
    std::string shown(text.substr(0, kLongest));
    std::ranges::replace_if(
        shown, [](unsigned char letter) { return letter < ' ' || letter == 0x7f; }, '?');
    return "'" + shown + (text.size() > kLongest ? "...'" : "'");
}

}  // namespace strobo::events
