#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

namespace strobo::run {

constexpr int kRefusedStatus = 2;
/// As a shell's.
constexpr int kNotExecutableStatus = 126;
constexpr int kNotFoundStatus = 127;

/// Why the program is not started. The text names the cause and the way out.
class Refusal : public std::runtime_error {
public:
    /// Whether every rank of a job must come to the same refusal, or it may be this host's alone.
    enum class Scope : uint8_t { job, host };

    Refusal(Scope scope, const std::string& text, int status = kRefusedStatus)
        : std::runtime_error(text), scope_(scope), status_(status) {}

    /// Prints it, unless another rank does, and returns the exit status.
    [[nodiscard]] int tell() const;

private:
    Scope scope_;
    int status_;
};

/// A user's text in quotes, with control characters spelt out.
std::string in_quotes(std::string_view text);

}  // namespace strobo::run
