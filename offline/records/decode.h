#pragma once
// Each of these reads one blob's message, or throws Damage.

#include <set>
#include <string_view>

#include "offline/records/records.h"

namespace strobo::records {

Header decode_header(std::string_view message);
std::vector<Module> decode_modules(std::string_view message);
void decode_loaded_code(std::string_view message, std::set<std::string>& paths);
Batch decode_batch(std::string_view message);
End decode_end(std::string_view message);
std::vector<OpenWait> decode_open_waits(std::string_view message);
JitPiece decode_jit_piece(std::string_view message);
/// As lines of a perf map.
std::string decode_jit_symbols(std::string_view message);
Regions decode_regions(std::string_view message);
void decode_amounts(std::string_view message, Amounts& amounts);
Note decode_note(std::string_view message);

}  // namespace strobo::records
