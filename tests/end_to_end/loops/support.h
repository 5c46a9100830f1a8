#pragma once

#include <fstream>
#include <map>
#include <regex>

#include "offline/analysis/loop_mix.h"
#include "offline/machine_code/describe.h"
#include "offline/symbols/symbol_table.h"
#include "tests/end_to_end/launch/support.h"

namespace strobo::test {

inline std::filesystem::path loop_program(const std::string& name) {
    return source_dir() / "tests/programs/loops" / name;
}

/// The lines that end in a comment of one word, by that word.
inline std::map<std::string, uint32_t> marked_lines(const std::string& program) {
    std::map<std::string, uint32_t> lines;
    std::ifstream source(loop_program(program));
    const std::regex mark(R"(\S  (?://|!) (\w+)$)");
    uint32_t number = 1;
    std::smatch match;
    for (std::string line; std::getline(source, line); ++number) {
        if (std::regex_search(line, match, mark) && match[1] != "namespace") lines[match[1]] = number;
    }
    return lines;
}

/// Analyses the exported functions and OpenMP regions of a file without running it, so any architecture will do.
inline std::map<std::string, profile::FunctionCode> functions_in(const std::filesystem::path& path) {
    symbols::Binaries binaries(path.parent_path() / "none", {.inlined = true, .lines = true});
    std::map<std::string, profile::FunctionCode> functions;
    const std::string build_id = symbols::ElfFile::open(path)->build_id();
    binaries.get({path, build_id}).inspect([&](const symbols::Binary::Insides& insides) {
        machine_code::Image image(insides);
        for (const symbols::Symbol* symbol : insides.symbols.all()) {
            if ((!symbol->exported && !machine_code::has(symbol->name, "._omp_fn.")) || symbol->size == 0) continue;
            functions[std::string(symbol->name)] =
                describe(image, image.body_at(*image.extent_at(symbol->address)), true);
        }
    });
    return functions;
}

inline std::vector<uint32_t> innermost_loops(const profile::FunctionCode& code) {
    std::vector<uint32_t> innermost;
    for (uint32_t id = 0; id < code.loops.size(); ++id) {
        if (std::ranges::count(code.loops, id, &profile::Loop::parent) == 0) innermost.push_back(id);
    }
    return innermost;
}

/// The width that a report would give if the loop's widest copy took its time.
inline uint16_t widest_copy(const profile::FunctionCode& code, uint32_t loop) {
    std::map<uint32_t, analysis::LoopMix> copies;
    for (const profile::LoopBlock& block : code.blocks) {
        if (code.copies[block.copy].loop == loop) copies[block.copy].add(code, block, 1);
    }
    uint16_t bits = 0;
    for (const auto& [copy, mix] : copies) bits = std::max(bits, mix.result()->vector_bits);
    return bits;
}

constexpr char kAsLibrary[] = "-shared -fPIC -nostdlib -Wl,--build-id";
constexpr char kClangForArm[] = "clang --target=aarch64-linux-gnu -fuse-ld=lld";

}  // namespace strobo::test
