#pragma once

#include <sys/types.h>

#include <vector>

#include "offline/stat/msr/device.h"

namespace strobo::msr {

/// Puts registers back as they were found, however this process ends. A child process stands guard and does it when
/// the destructor can't run, as after SIGKILL.
class SavedRegisters {
public:
    /// `found` is written back in order. The device must outlive this object.
    SavedRegisters(const Device& device, std::vector<Access> found);
    ~SavedRegisters();
    SavedRegisters(const SavedRegisters&) = delete;
    SavedRegisters& operator=(const SavedRegisters&) = delete;

private:
    const Device& device_;
    std::vector<Access> found_;
    Descriptor lifeline_;
    pid_t guard_;
};

}  // namespace strobo::msr
