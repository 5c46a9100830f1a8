#include "offline/findings/vector_advice.h"

#include <fmt/core.h>
#include <algorithm>
#include <sstream>

namespace strobo::findings {
namespace {

/// What DW_AT_producer says.
class Compiler {
public:
    explicit Compiler(const std::string& producer) : producer_(producer) {
        std::istringstream words(producer);
        for (std::string word; words >> word;) {
            // -march=native is recorded as the CPU's name and a hundred switches, which that name implies.
            const auto matters = [&](const char* start) { return word.starts_with(start); };
            if (std::ranges::any_of(kOptionsThatMatter, matters)) options_ += (options_.empty() ? "" : " ") + word;
        }
    }

    /// Those that bear on vectors. Empty if none were recorded.
    [[nodiscard]] const std::string& options() const { return options_; }
    [[nodiscard]] bool has(std::string_view option) const { return options_.find(option) != std::string::npos; }
    [[nodiscard]] bool is_fortran() const { return producer_.find("Fortran") != std::string::npos; }
    [[nodiscard]] std::string report_option() const {
        if (producer_.starts_with("GNU")) return "-fopt-info-vec-missed";
        if (producer_.find("Intel") != std::string::npos) return "-qopt-report";
        if (producer_.find("clang") != std::string::npos) return "-Rpass-analysis=loop-vectorize";
        return "GCC's -fopt-info-vec-missed or Clang's -Rpass-analysis=loop-vectorize";
    }

private:
    static constexpr std::array kOptionsThatMatter = {"-O",
                                                      "-march=",
                                                      "-mcpu=",
                                                      "-mprefer-vector-width",
                                                      "-ffast-math",
                                                      "-fno-math-errno",
                                                      "-fno-tree-vect",
                                                      "-fno-tree-loop-vect",
                                                      "-fno-vectorize",
                                                      "-ftree-vectorize"};
    std::string producer_, options_;
};

/// The likeliest obstacle, as a sentence, and the step that removes it.
std::pair<std::string, std::string> obstacle_of(const SlowLoop& loop, const Compiler& compiler,
                                                const std::string& build) {
    const profile::LoopCopy& copy = loop.copy;
    if (loop.bits != 0) return {"", fmt::format("Build it with {}, on the kind of machine that runs it.", build)};
    if (loop.bits_of_other_copy != 0) {
        return {" It has a vector copy, which takes less of the time.",
                "Give it more iterations, or make sure that its arrays don't overlap."};
    }
    if (!copy.other_callee.empty()) {
        return {fmt::format(" It calls {}.", copy.other_callee),
                fmt::format("Let the compiler inline that call, as -flto does, and build with {}.", build)};
    }
    if (!copy.math_callee.empty()) {
        return {
            fmt::format(" It calls {} for one value at a time.", copy.math_callee),
            fmt::format("Build it with {} and a vector maths library. GCC uses glibc's under -ffast-math, which can "
                        "change results.",
                        build)};
    }
    const std::string with_errno = copy.sets_errno ? " -fno-math-errno" : "";
    const std::string errno_clause = copy.sets_errno ? " Its sqrt has to set errno." : "";
    if (copy.reduction) {
        return {errno_clause + " It is a reduction, whose order the compiler must keep.",
                fmt::format("Give it an 'omp simd reduction' directive and build with {}{} -fopenmp-simd, or use "
                            "-ffast-math. Either can change results.",
                            build, with_errno)};
    }
    if (copy.sets_errno)
        return {errno_clause, fmt::format("Build it with {}{}, which keeps its results.", build, with_errno)};
    if (compiler.has("-fno-tree") || compiler.has("-fno-vectorize"))
        return {"", fmt::format("Build it with {}, and without the option that turns vectors off.", build)};
    const bool has_tried = compiler.has("-O3") || compiler.has("-Ofast");
    return {copy.branches ? " It branches." : "",
            has_tried
                ? fmt::format("If its iterations are independent, say so with {} or 'omp simd', and build with {}.",
                              compiler.is_fortran() ? "'do concurrent'" : "restrict", build)
                : fmt::format("Build it with {}.", build)};
}

}  // namespace

VectorAdvice vector_advice(const SlowLoop& loop) {
    const Compiler compiler(loop.code.producer);
    const std::string build =
        loop.code.architecture == profile::Architecture::aarch64 ? "-O3 -mcpu=native" : "-O3 -march=native";
    const auto [obstacle, step] = obstacle_of(loop, compiler, build);
    return {fmt::format("{}{}.{}{}", loop.bits == 0 ? "is scalar" : fmt::format("uses {}-bit vectors", loop.bits),
                        loop.cpu_bits ? fmt::format(", on a CPU with {}-bit vectors", *loop.cpu_bits) : "", obstacle,
                        compiler.options().empty() ? "" : fmt::format(" It was built with {}.", compiler.options())),
            fmt::format("{} {} makes the compiler explain itself.", step, compiler.report_option())};
}

}  // namespace strobo::findings
