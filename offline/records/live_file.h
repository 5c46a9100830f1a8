#pragma once

#include <istream>

#include "offline/records/records.h"

namespace strobo::records {

struct LiveFile {
    /// One for each table in use. A batch's number is only its low 16 bits, and it holds all of the table's nodes.
    std::vector<Batch> batches;
    Loss loss;
    bool damaged = false;  ///< Some of it was left out.
};

/// Reads tables that a process may still be writing, or was killed in.
LiveFile read_live_file(std::istream& file);

}  // namespace strobo::records
