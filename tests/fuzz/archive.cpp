// An input is an archive. One that is accepted goes through a view and an export, which check nothing themselves.

#include "offline/archive/archive.h"

#include <sstream>

#include "offline/export/exports.h"
#include "offline/records/records.h"
#include "offline/views/report.h"
#include "tests/fuzz/mutation.h"

using namespace strobo;

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size, unsigned seed) {
    constexpr size_t kHeaderBytes = 16;
    if (size < kHeaderBytes || seed % 16 == 0) return LLVMFuzzerMutate(data, size, max_size);
    const std::string file = test::text_of(data, size);
    return test::hand_back(
        file.substr(0, kHeaderBytes) + test::mutated_frame(file.substr(kHeaderBytes), seed % 16 != 1), data, max_size);
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    std::istringstream file(test::text_of(data, size));
    const size_t choice = std::hash<std::string>()(file.str());
    try {
        const analysis::Selection selection(archive::unpack(file), {.fold_inlined = choice % 2 == 0});
        std::vector<std::string> names = views::flat_views();
        names.emplace_back("tree");
        views::report(selection, {.by = names[choice / 2 % names.size()], .format = choice % 7 < 4 ? "text" : "json"},
                      {});
        std::ostringstream out;
        exports::kFormats[choice / 64 % exports::kFormats.size()].write(selection, out);
    } catch (const archive::NotAnArchive&) {
        return 0;
    } catch (const std::runtime_error&) {
        return 0;
    }
    return 0;
}
