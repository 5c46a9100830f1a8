#include "collector/unwind/module_file.h"

namespace strobo::collector {

void read_module_file(uint32_t /*module_id*/, uintptr_t /*bias*/, long /*descriptor*/) noexcept {}

}  // namespace strobo::collector
