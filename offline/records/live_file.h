#pragma once

#include <istream>
#include <map>

#include "offline/records/records.h"

namespace strobo::records {

/// What one process has in the live file.
struct LiveTables {
    /// One for each table in use. A batch's number is only its low 16 bits, and it holds all of the table's nodes.
    std::vector<Batch> batches;
    std::vector<OpenWait> waits;
    Loss loss;
    std::optional<End> end;  ///< Of a process that could not write it as a blob. Its loss says why.
};

struct LiveFile {
    std::map<uint64_t, LiveTables> processes;
    uint64_t whole_tables = 0;  ///< How many the file has room for.
    bool damaged = false;       ///< Some of it was left out.
};

/// Reads tables that a process may still be writing, or was killed in.
LiveFile read_live_file(std::istream& file);

}  // namespace strobo::records
