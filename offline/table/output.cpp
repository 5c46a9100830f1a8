#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <system_error>

#include "offline/table/formats.h"
#include "offline/table/text.h"

namespace strobo::table {
namespace {

bool means_stdout(const std::string& path) { return path.empty() || path == "-"; }

std::string_view variable(const char* name) {
    const char* value = std::getenv(name);
    return value != nullptr ? value : "";
}

std::string painted(const Style& style, const char* code, const std::string& text) {
    return style.color && !text.empty() ? fmt::format("\033[{}m{}\033[0m", code, text) : text;
}

/// A log has no width of its own, and is read in a terminal later.
Style log_style() {
    constexpr size_t kLogWidth = 100;
    const std::string_view columns = variable("COLUMNS");
    size_t width = 0;
    std::from_chars(columns.begin(), columns.end(), width);
    return {.log_width = std::max(width, kLogWidth)};
}

}  // namespace

Style Style::of(int descriptor) {
    constexpr size_t kUsualWidth = 80;
    winsize size{};
    if (ioctl(descriptor, TIOCGWINSZ, &size) != 0) return log_style();
    return {.width = size.ws_col > 0 ? size.ws_col : kUsualWidth,
            .color = variable("NO_COLOR").empty() && variable("TERM") != "dumb"};
}

std::vector<std::string> Style::lines_of(const std::string& text, size_t room) const {
    return wrapped(text, room, width > 0 ? LongWords::broken : LongWords::kept);
}

std::string Style::bold(const std::string& text) const { return painted(*this, "1", text); }
std::string Style::dim(const std::string& text) const { return painted(*this, "2", text); }
std::string Style::alert(const std::string& text) const { return painted(*this, "1;31", text); }

Style style_for(const std::string& path) { return means_stdout(path) ? Style::of(STDOUT_FILENO) : log_style(); }

void write_output(const std::string& path, const std::string& text) {
    std::FILE* file = means_stdout(path) ? stdout : std::fopen(path.c_str(), "we");
    if (file != nullptr) {
        const bool written = std::fwrite(text.data(), 1, text.size(), file) == text.size();
        if ((file == stdout ? std::fflush(file) : std::fclose(file)) == 0 && written) return;
    }
    const int cause = errno;
    throw std::system_error(cause, std::generic_category(),
                            means_stdout(path) ? "can't write the output" : fmt::format("can't write '{}'", path));
}

}  // namespace strobo::table
