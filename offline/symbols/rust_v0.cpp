#include "offline/symbols/rust_v0.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <utility>

#include "offline/symbols/unicode.h"

namespace strobo::symbols {
namespace {

/// Each method reads one rule of the grammar and returns its text. After a mistake, they all return at once.
class V0Parser {
public:
    explicit V0Parser(std::string_view mangled) : text_(mangled) {}

    std::optional<std::string> symbol() {
        std::string name = path();
        if (at_ < text_.size()) path();  // The crate that made this copy of a generic function.
        return failed_ || at_ != text_.size() ? std::nullopt : std::optional(std::move(name));
    }

private:
    using Rule = std::string (V0Parser::*)();

    std::string fail() {
        failed_ = true;
        return "";
    }

    char next() {
        if (at_ == text_.size()) fail();
        return failed_ ? '\0' : text_[at_++];
    }

    bool accept(char tag) {
        const bool found = !failed_ && at_ < text_.size() && text_[at_] == tag;
        at_ += found ? 1 : 0;
        return found;
    }

    /// References to earlier parts let a short symbol nest without end, or stand for a name of any length.
    std::string limited(Rule rule) {
        constexpr int kDeepest = 200;
        constexpr size_t kMostWork = size_t{1} << 22;
        if (failed_ || depth_ == kDeepest || work_ > kMostWork) return fail();
        ++depth_;
        std::string text = (this->*rule)();
        --depth_;
        work_ += text.size() + 16;
        return text;
    }

    std::string path() { return limited(&V0Parser::any_path); }
    std::string type() { return limited(&V0Parser::any_type); }
    std::string constant() { return limited(&V0Parser::any_constant); }

    /// Items up to an "E".
    std::string list(Rule item, std::string_view separator = ", ", size_t* count = nullptr) {
        std::string text;
        size_t items = 0;
        while (!failed_ && !accept('E')) text.append(items++ > 0 ? separator : "").append((this->*item)());
        if (count != nullptr) *count = items;
        return text;
    }

    std::string tuple(Rule item) {
        size_t count = 0;
        const std::string items = list(item, ", ", &count);
        return fmt::format("({}{})", items, count == 1 ? "," : "");
    }

    /// "_" is 0, and digits before it give their number plus 1.
    uint64_t base62() {
        constexpr std::string_view kAlphabet = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
        if (accept('_')) return 0;
        uint64_t number = 0;
        while (!failed_ && !accept('_')) {
            const size_t digit = kAlphabet.find(next());
            if (digit == std::string_view::npos) fail();
            number = number * kAlphabet.size() + digit;
        }
        return number + 1;
    }

    uint64_t optional_number(char tag) { return accept(tag) ? base62() + 1 : 0; }

    std::string earlier(Rule rule) {
        const size_t reference = at_ - 1;
        const uint64_t target = base62();
        if (failed_ || target >= reference) return fail();
        const size_t resume = std::exchange(at_, target);
        std::string text = (this->*rule)();
        at_ = resume;
        return text;
    }

    std::string identifier() {
        const bool punycode = accept('u');
        size_t size = 0;
        if (!accept('0')) {
            const auto [end, error] = std::from_chars(text_.begin() + at_, text_.end(), size);
            if (error != std::errc{}) return fail();
            at_ = end - text_.begin();
        }
        accept('_');
        if (size > text_.size() - at_) return fail();
        const std::string_view bytes = text_.substr(std::exchange(at_, at_ + size), size);
        if (!punycode) return std::string(bytes);
        const size_t coded = bytes.rfind('_') + 1;
        const auto decoded = from_punycode(bytes.substr(0, coded > 0 ? coded - 1 : 0), bytes.substr(coded));
        return decoded ? *decoded : fail();
    }

    std::string nested_path() {
        const char space = next();
        const std::string parent = path();
        const uint64_t number = optional_number('s');
        const std::string name = identifier();
        if (space >= 'a' && space <= 'z') return name.empty() ? parent : parent + "::" + name;
        if (space < 'A' || space > 'Z') return fail();
        const std::string kind = space == 'C' ? "closure" : space == 'S' ? "shim" : std::string(1, space);
        return fmt::format("{}::{{{}{}{}#{}}}", parent, kind, name.empty() ? "" : ":", name, number);
    }

    std::string any_path() {
        const char tag = next();
        if (tag == 'B') return earlier(&V0Parser::path);
        if (tag == 'N') return nested_path();
        if (tag == 'C') {
            optional_number('s');
            return identifier();
        }
        if (tag == 'I') {
            const std::string generic = path();
            return fmt::format("{}<{}>", generic, list(&V0Parser::generic_argument));
        }
        if (tag != 'M' && tag != 'X' && tag != 'Y') return fail();
        if (tag != 'Y') {
            // Where the impl block stands, which the name leaves out.
            optional_number('s');
            path();
        }
        const std::string self = type();
        return tag == 'M' ? fmt::format("<{}>", self) : fmt::format("<{} as {}>", self, path());
    }

    std::string generic_argument() {
        if (accept('L')) return lifetime(base62());
        return accept('K') ? constant() : type();
    }

    /// Lifetimes are counted from the innermost one that is bound.
    std::string lifetime(uint64_t number) {
        if (number == 0) return "'_";
        if (number > lifetimes_) return fail();
        const uint64_t place = lifetimes_ - number;
        return place < 26 ? fmt::format("'{}", static_cast<char>('a' + place)) : fmt::format("'_{}", place);
    }

    /// `rule`, after the lifetimes that are bound for it.
    std::string with_binder(Rule rule) {
        constexpr uint64_t kMostBound = 256;
        const uint64_t count = optional_number('G');
        if (count > kMostBound) return fail();
        std::string text;
        for (uint64_t i = 0; i < count; ++i) {
            ++lifetimes_;
            text.append(i == 0 ? "for<" : ", ").append(lifetime(1)).append(i + 1 == count ? "> " : "");
        }
        text += (this->*rule)();
        lifetimes_ -= count;
        return text;
    }

    std::string signature() {
        std::string text = accept('U') ? "unsafe " : "";
        if (accept('K')) {
            std::string abi = accept('C') ? "C" : identifier();
            std::ranges::replace(abi, '_', '-');
            text += fmt::format("extern \"{}\" ", abi);
        }
        text += fmt::format("fn({})", list(&V0Parser::type));
        return accept('u') ? text : text + " -> " + type();
    }

    /// Its associated types join its generic arguments: "Fn<(u8,), Output = u8>".
    std::string trait() {
        std::string text = path();
        while (accept('p')) {
            if (text.ends_with('>')) {
                text.replace(text.size() - 1, 1, ", ");
            } else {
                text += '<';
            }
            text += identifier() + " = ";
            text += (accept('K') ? constant() : type()) + ">";
        }
        return text;
    }

    std::string traits() { return list(&V0Parser::trait, " + "); }

    static std::string_view basic_type(char tag) {
        constexpr std::string_view kByLetter[] = {"i8",    "bool", "char", "f64", "str",  "f32",  "",    "u8", "isize",
                                                  "usize", "",     "i32",  "u32", "i128", "u128", "_",   "",   "",
                                                  "i16",   "u16",  "()",   "...", "",     "i64",  "u64", "!"};
        return tag >= 'a' && tag <= 'z' ? kByLetter[tag - 'a'] : "";
    }

    std::string any_type() {
        const char tag = next();
        if (const std::string_view basic = basic_type(tag); !basic.empty()) return std::string(basic);
        if (tag == 'B') return earlier(&V0Parser::type);
        if (tag == 'T') return tuple(&V0Parser::type);
        if (tag == 'F') return with_binder(&V0Parser::signature);
        if (tag == 'P' || tag == 'O') return (tag == 'P' ? "*const " : "*mut ") + type();
        if (tag == 'S' || tag == 'A') {
            const std::string element = type();
            return tag == 'S' ? fmt::format("[{}]", element) : fmt::format("[{}; {}]", element, constant());
        }
        if (tag == 'R' || tag == 'Q') {
            const uint64_t number = accept('L') ? base62() : 0;
            const std::string life = number != 0 ? lifetime(number) + " " : "";
            return fmt::format("&{}{}{}", life, tag == 'Q' ? "mut " : "", type());
        }
        if (tag == 'D') {
            const std::string bounds = "dyn " + with_binder(&V0Parser::traits);
            if (!accept('L')) return fail();
            const uint64_t number = base62();
            return number != 0 ? bounds + " + " + lifetime(number) : bounds;
        }
        if (failed_) return "";
        --at_;
        return path();
    }

    std::string_view hex_digits() {
        const size_t end = text_.find_first_not_of("0123456789abcdef", at_);
        const std::string_view digits = text_.substr(at_, end - at_);
        at_ += digits.size();
        if (!accept('_')) fail();
        return digits;
    }

    std::string scalar(char tag) {
        const char* sign = accept('n') ? "-" : "";
        const std::string_view digits = hex_digits();
        uint64_t value = 0;
        if (std::from_chars(digits.begin(), digits.end(), value, 16).ec == std::errc::result_out_of_range) {
            return fmt::format("{}0x{}", sign, digits);
        }
        if (tag == 'b') return value != 0 ? "true" : "false";
        if (tag != 'c') return fmt::format("{}{}", sign, value);
        const auto point = static_cast<uint32_t>(value);
        return fmt::format("'{}'", utf8_of({&point, 1}).value_or(fmt::format("\\u{{{:x}}}", value)));
    }

    std::string string_constant() {
        std::string text;
        for (std::string_view digits = hex_digits(); digits.size() >= 2; digits.remove_prefix(2)) {
            uint8_t byte = 0;
            std::from_chars(digits.begin(), digits.begin() + 2, byte, 16);
            text += byte < ' ' ? fmt::format("\\x{:02x}", byte) : std::string(1, static_cast<char>(byte));
        }
        return fmt::format("\"{}\"", text);
    }

    std::string field() {
        optional_number('s');
        const std::string name = identifier();
        return name + ": " + constant();
    }

    std::string any_constant() {
        const char tag = next();
        if (tag == 'B') return earlier(&V0Parser::constant);
        if (tag == 'p') return "_";
        if (std::string_view("abchijlmnostxy").find(tag) != std::string_view::npos) return scalar(tag);
        if (tag == 'e' || (tag == 'R' && accept('e'))) return string_constant();
        if (tag == 'R' || tag == 'Q') return (tag == 'R' ? "&" : "&mut ") + constant();
        if (tag == 'A') return fmt::format("[{}]", list(&V0Parser::constant));
        if (tag == 'T') return tuple(&V0Parser::constant);
        if (tag != 'V') return fail();
        std::string variant = path();
        if (accept('T')) return fmt::format("{}({})", variant, list(&V0Parser::constant));
        if (accept('S')) return fmt::format("{} {{ {} }}", variant, list(&V0Parser::field));
        return accept('U') ? variant : fail();
    }

    std::string_view text_;
    size_t at_ = 0, work_ = 0;
    int depth_ = 0;
    uint64_t lifetimes_ = 0;
    bool failed_ = false;
};

}  // namespace

std::optional<std::string> rust_v0_name(std::string_view mangled) { return V0Parser(mangled).symbol(); }

}  // namespace strobo::symbols
