#pragma once

#include <cstdint>

namespace strobo::collector {

/// A perf event's descriptor in the program's table, at a number far above those that programs use. The program may
/// close or reuse it at any time, so every use first checks that it is still that event. Signal-safe; zeroed memory
/// holds none.
class KeptDescriptor {
public:
    /// Takes over `opened`, and frees its number. False if there is no room.
    bool keep(int opened) noexcept;
    [[nodiscard]] bool kept() const noexcept { return number_ != 0; }
    /// The descriptor, or -1 once it is lost.
    [[nodiscard]] int checked() const noexcept;
    void close() noexcept;
    /// In a forked child, where the objects that held them are gone.
    static void close_all_after_fork() noexcept;

private:
    int number_;
    uint64_t id_;
};

}  // namespace strobo::collector
