#pragma once
// Works out the loops of a function, in these steps:
//
//   image         finds its parts, and has them decoded
//   flow_graph    cuts the instructions into blocks, and follows the jumps and their tables
//   cycles        finds the nests of cycles
//   source_loops  names them, and joins the copies of one loop
//   obstacles     tells what keeps an innermost one from using vectors

#include "offline/machine_code/image.h"

namespace strobo::machine_code {

/// Leaves the module, the name and the samples to the caller. A listing needs the bytes, the lines and the callees.
profile::FunctionCode describe(Image& image, const Body& body, bool for_listing);

}  // namespace strobo::machine_code
