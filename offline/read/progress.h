#pragma once

#include <chrono>
#include <mutex>

namespace strobo::read {

/// A line on stderr that counts the files read. It appears only on a terminal and after a while, and is erased at the
/// end. Any thread may advance it.
class Progress {
public:
    Progress(bool wanted, size_t total);
    ~Progress();

    void advance();

private:
    bool enabled_;
    bool shown_ = false;
    size_t total_;
    size_t done_ = 0;
    std::chrono::steady_clock::time_point due_;
    std::mutex mutex_;
};

}  // namespace strobo::read
