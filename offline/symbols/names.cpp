#include "offline/symbols/names.h"

#include <cxxabi.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <optional>

#include "offline/symbols/rust_names.h"

namespace strobo::symbols {
namespace {

constexpr size_t kNowhere = std::string_view::npos;
constexpr std::string_view kGnuOutlined = "._omp_fn.";
constexpr std::string_view kLlvmOutlined = ".omp_outlined";
constexpr std::string_view kLlvmTask = ".omp_task_entry.";
constexpr std::string_view kDigits = "0123456789";

/// The demangler recurses, and real symbols are far shorter.
constexpr size_t kLongestMangledName = 8192;

std::optional<std::string> demangled(std::string_view symbol) {
    if (!symbol.starts_with("_Z") || symbol.size() > kLongestMangledName) return {};
    const std::unique_ptr<char, decltype(&std::free)> text(
        abi::__cxa_demangle(std::string(symbol).c_str(), nullptr, nullptr, nullptr), std::free);
    if (!text) return {};
    std::string name = text.get();
    for (size_t tag = 0; (tag = name.find("[abi:", tag)) != kNowhere;) name.erase(tag, name.find(']', tag) - tag + 1);
    return name;
}

/// Where the last parenthesised group opens, if only qualifiers follow it.
size_t start_of_parameters(std::string_view name) {
    const size_t close = name.rfind(')');
    if (close == kNowhere || name.find_first_of(":>}", close) != kNowhere) return name.size();
    int depth = 0;
    for (size_t i = close; i > 0; --i) {
        depth += static_cast<int>(name[i] == ')') - static_cast<int>(name[i] == '(');
        if (depth == 0) return i;
    }
    return name.size();
}

/// Only a template's name has a return type before it, which ends at the last space outside all brackets.
size_t end_of_return_type(std::string_view name) {
    if (!name.ends_with('>')) return 0;
    size_t end = 0;
    int angles = 0;
    int others = 0;
    for (size_t i = 0; i < name.size(); ++i) {
        const bool outside = angles == 0 && others == 0;
        const std::string_view rest = name.substr(i);
        if (outside && rest.starts_with("operator") && (i == 0 || name[i - 1] == ':' || name[i - 1] == ' ')) break;
        others +=
            static_cast<int>(rest[0] == '(' || rest[0] == '{') - static_cast<int>(rest[0] == ')' || rest[0] == '}');
        if (others == 0) angles += static_cast<int>(rest[0] == '<') - static_cast<int>(rest[0] == '>');
        if (outside && rest[0] == ' ' && !rest.starts_with(" const::")) end = i + 1;
    }
    return end;
}

std::optional<std::string> fortran_name(std::string_view symbol) {
    const auto split = [&](std::string_view prefix, std::string_view middle, std::string_view suffix) {
        std::optional<std::string> name;
        const size_t at = symbol.find(middle, prefix.size() + 1);
        const size_t start = at + middle.size();
        if (symbol.starts_with(prefix) && symbol.ends_with(suffix) && at != kNowhere &&
            start + suffix.size() < symbol.size()) {
            name = fmt::format("{}::{}", symbol.substr(prefix.size(), at - prefix.size()),
                               symbol.substr(start, symbol.size() - suffix.size() - start));
        }
        return name;
    };
    if (auto gnu = split("__", "_MOD_", "")) return gnu;
    if (auto flang = split("_QM", "P", "")) return flang;
    return split("", "_mp_", "_");  // Intel's
}

ReadableName plain_name(std::string_view symbol) {
    if (auto name = rust_name(symbol)) return {*std::move(name)};
    if (const auto name = demangled(symbol)) {
        const size_t parameters = start_of_parameters(*name);
        const std::string_view head = std::string_view(*name).substr(0, parameters);
        return {std::string(head.substr(end_of_return_type(head))), name->substr(parameters)};
    }
    // glibc's names for calling itself without the PLT.
    if (symbol.starts_with("__GI_")) symbol.remove_prefix(5);
    return {fortran_name(symbol).value_or(std::string(symbol))};
}

/// The first number after `start`, or "0".
std::string_view number_after(std::string_view symbol, size_t start) {
    const size_t first = symbol.find_first_of(kDigits, start);
    return first == kNowhere ? "0" : symbol.substr(first, symbol.find_first_not_of(kDigits, first) - first);
}

}  // namespace

std::string_view stem_of(std::string_view symbol) {
    symbol = symbol.substr(0, symbol.find('@'));
    // Go's and other languages' names hold dots of their own, so only known suffixes are cut.
    static constexpr std::string_view kNumbered[] = {"part", "isra",   "constprop", "lto_priv",
                                                     "llvm", "__uniq", "__part",    "specialized"};
    if (symbol.find(kLlvmOutlined) != kNowhere) return symbol;
    for (size_t dot = 0; (dot = symbol.find('.', dot + 1)) != kNowhere;) {
        const size_t end = std::min(symbol.find('.', dot + 1), symbol.size());
        const std::string_view word = symbol.substr(dot + 1, end - dot - 1);
        if (word == "cold" || word == "localalias" ||
            (symbol.find_first_of(kDigits, end) == end + 1 && std::ranges::count(kNumbered, word) > 0)) {
            return symbol.substr(0, dot);
        }
    }
    return symbol;
}

std::string_view lto_mark_of(std::string_view symbol) {
    constexpr std::string_view kMark = ".lto_priv.";
    const size_t at = symbol.find(kMark);
    return at == kNowhere ? "" : symbol.substr(at + 1, symbol.find('.', at + kMark.size()) - at - 1);
}

bool is_nested_function(std::string_view symbol) {
    const std::string_view stem = stem_of(symbol.substr(0, symbol.find(kGnuOutlined)));
    const size_t dot = stem.find('.');
    return dot != kNowhere && dot > 0 && stem.find_first_not_of(kDigits, dot + 1) == kNowhere;
}

ReadableName readable_name(std::string_view symbol) {
    symbol = stem_of(symbol);
    if (symbol.starts_with(kLlvmTask)) return {fmt::format("[OpenMP task {}]", number_after(symbol, 0))};
    const size_t outlined = std::min(symbol.find(kGnuOutlined), symbol.find(kLlvmOutlined));
    if (outlined == kNowhere) return plain_name(symbol);
    const std::string region = fmt::format("{}{}]", kRegionWithoutParent, number_after(symbol, outlined));
    if (outlined == 0) return {region};
    ReadableName name = plain_name(symbol.substr(0, outlined));
    name.region = " " + region;
    return name;
}

}  // namespace strobo::symbols
