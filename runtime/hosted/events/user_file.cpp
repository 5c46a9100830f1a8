#include "runtime/hosted/events/user_file.h"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>

#include "runtime/hosted/events/event.h"

namespace strobo::events {

std::string read_user_file(const std::string& path, const std::string& what, size_t most_bytes) {
    const auto close = [](FILE* file) { std::fclose(file); };
    const std::unique_ptr<FILE, decltype(close)> file(std::fopen(path.c_str(), "re"));
    std::string text(most_bytes, '\0');
    if (file) text.resize(std::fread(text.data(), 1, text.size(), file.get()));
    if (!file || std::ferror(file.get()) != 0) {
        throw EventError(EventError::Kind::malformed, "can't read " + what + ": " + std::strerror(errno));
    }
    return text;
}

std::string plain_text(std::string_view text) {
    std::string plain;
    while (!text.empty()) {
        const size_t odd = text.starts_with("\xEF\xBB\xBF") ? 3 : text.starts_with("\xC2\xA0") ? 2 : 0;
        plain += odd > 0 ? ' ' : text.front();
        text.remove_prefix(std::max<size_t>(odd, 1));
    }
    return plain;
}

}  // namespace strobo::events
