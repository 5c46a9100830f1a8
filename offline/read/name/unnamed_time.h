#pragma once

#include "offline/records/recording.h"

namespace strobo::read {

/// Sums the time of stacks that pass through a module which their process left no record of.
class UnnamedTime {
public:
    void add(const records::Recording& recording);

    /// A kill can come between a sample and the record of its module. Those few moments are worth no warning.
    [[nodiscard]] bool matters() const;
    [[nodiscard]] std::string warning(const std::filesystem::path& file) const;

private:
    struct Seconds {
        double unnamed = 0, all = 0;
    };
    Seconds on_cpu_, off_cpu_;
    bool in_finished_process_ = false;
};

}  // namespace strobo::read
