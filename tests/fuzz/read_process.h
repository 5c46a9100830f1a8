#pragma once

#include <sstream>

#include "offline/archive/validation.h"
#include "offline/read/finish/finish.h"
#include "offline/read/name/process_adder.h"

namespace strobo::test {

/// Reads a process's files all the way. Unless they are refused, the result must be a sound profile.
inline void read_process(const std::string& blobs, const std::string* live) {
    std::istringstream blobs_file(blobs);
    std::istringstream live_file(live != nullptr ? *live : "");
    symbols::Binaries binaries("/dev/null", {});
    read::Part part;
    profile::Profile profile;
    try {
        auto recordings = records::read_recordings("p", blobs_file, live != nullptr ? &live_file : nullptr);
        // Reading this machine's libc for every input would take nearly all the time.
        for (records::Recording& recording : recordings.processes) {
            for (auto& [id, module] : recording.modules) module.real_path = module.path.insert(0, "/dev/null/");
        }
        // By turns with every slice, and with slices joined early.
        read::Needs needs;
        if (blobs.size() % 2 == 0) needs = {.time = read::Needs::Time::totals, .from = 0.1};
        read::LoadedSpins loaded_spins;
        read::ProcessAdder adder(part, binaries, loaded_spins, needs);
        adder.add_file("p", [&] {
            for (records::Recording& recording : recordings.processes) adder.take(std::move(recording));
            return records::FileFaults(recordings);
        });
        profile = read::finish(std::move(part), {.folder = "/"});
    } catch (const std::runtime_error&) {
        return;
    }
    archive::validate(profile);
}

}  // namespace strobo::test
