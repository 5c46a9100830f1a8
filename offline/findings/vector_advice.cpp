#include "offline/findings/vector_advice.h"

#include <fmt/core.h>
#include <algorithm>
#include <array>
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
    [[nodiscard]] bool is_gcc() const { return producer_.starts_with("GNU"); }
    [[nodiscard]] std::string report_option() const {
        if (is_gcc()) return "-fopt-info-vec-missed";
        if (producer_.find("Intel") != std::string::npos) return "-qopt-report";
        if (producer_.find("clang") != std::string::npos) return "-Rpass-analysis=loop-vectorize";
        return "GCC's -fopt-info-vec-missed or Clang's -Rpass-analysis=loop-vectorize";
    }

private:
    static constexpr std::array kOptionsThatMatter = {
        "-O",         "-march=",        "-mcpu=",           "-mprefer-vector", "-ffast-math", "-fno-math-errno",
        "-fno-tree-", "-fno-vectorize", "-ftree-vectorize",
    };
    std::string producer_, options_;
};

struct Remedy {
    std::string obstacle;  ///< The likeliest, as a sentence after a space. Empty if the code shows none.
    std::string step;      ///< Empty if none is sure to help.
};

bool is_among(std::string_view name, std::initializer_list<std::string_view> names) {
    return std::ranges::find(names, name) != names.end();
}

/// `build` are the options that let the compiler use all of the CPU.
Remedy remedy_for(const SlowLoop& loop, const Compiler& compiler, const std::string& build) {
    const profile::LoopCopy& copy = loop.copy;
    if (is_among(copy.other_callee, {"__muldc3", "__mulsc3", "__divdc3", "__divsc3"})) {
        return {" Its complex arithmetic has to allow for infinities and NaNs.",
                fmt::format("Build it with {} {}, which can change results.", build,
                            compiler.is_gcc() ? "-fcx-limited-range" : "-ffast-math")};
    }
    // A call that seldom runs, such as one that reports an error, is not there to be inlined.
    if (!copy.other_callee.empty() && loop.mix.calls == 0) return {};
    // These have instructions, and what lets a compiler use them in vectors depends on it and on the CPU.
    if (is_among(copy.math_callee, {"floor", "floorf", "ceil", "ceilf", "trunc", "truncf", "round", "roundf", "fmin",
                                    "fminf", "fmax", "fmaxf", "fmod", "fmodf"}))
        return {fmt::format(" It calls {} for one value at a time.", copy.math_callee), ""};
    if (!copy.other_callee.empty()) {
        return {fmt::format(" It calls {}.", copy.other_callee),
                fmt::format("Let the compiler inline that call, as -flto does, and build with {}.", build)};
    }
    if (!copy.math_callee.empty()) {
        return {fmt::format(" It calls {} for one value at a time.", copy.math_callee),
                fmt::format("Build it with {} and a vector maths library. GCC uses glibc's under -ffast-math, which "
                            "can change results.",
                            build)};
    }
    if (!is_mostly_scalar(loop.mix)) return {"", fmt::format("Build it with {} where it runs.", build)};
    if (loop.has_vector_copy) {
        return {" It has a vector version, which takes less of the time.",
                "Give it more iterations, or make sure that its arrays don't overlap."};
    }
    const std::string options = copy.sets_errno ? build + " -fno-math-errno" : build;
    const std::string errno_obstacle = copy.sets_errno ? " Its sqrt has to set errno." : "";
    if (copy.reduction) {
        return {errno_obstacle + " It is a reduction, whose order the compiler must keep.",
                fmt::format("Give it an 'omp simd reduction' directive and build with {} -fopenmp-simd, or use "
                            "-ffast-math. Either can change results.",
                            options)};
    }
    if (copy.sets_errno) return {errno_obstacle, fmt::format("Build it with {}.", options)};
    if (compiler.has("-fno-tree-vect") || compiler.has("-fno-tree-loop-vect") || compiler.has("-fno-vectorize"))
        return {"", fmt::format("Build it with {}, and without the option that turns vectors off.", build)};
    // A branch may be the compiler's own, as in floor. And what -O3 has left scalar has a reason that we can't see.
    if (copy.branches || compiler.has("-O3") || compiler.has("-Ofast")) return {};
    return {"", fmt::format("Build it with {}.", build)};
}

std::string verdict_on(const profile::Mix& mix) {
    if (mix.vector_float == 0) return "is scalar";
    return is_mostly_scalar(mix) ? "is mostly scalar" : fmt::format("uses {}-bit vectors", mix.float_bits);
}

}  // namespace

VectorAdvice vector_advice(const SlowLoop& loop) {
    const Compiler compiler(loop.code.producer);
    const bool is_arm = loop.code.architecture == profile::Architecture::aarch64;
    const Remedy remedy = remedy_for(loop, compiler, is_arm ? "-O3 -mcpu=native" : "-O3 -march=native");
    // Arm's compilers fuse them whatever the options.
    const bool starts_fusing = !is_arm && remedy.step.find("-march") != std::string::npos &&
                               remedy.step.find("change results") == std::string::npos;
    return {
        fmt::format("{}{}.{}{}", verdict_on(loop.mix),
                    loop.cpu_bits ? fmt::format(", on a CPU with {}-bit vectors", *loop.cpu_bits) : "", remedy.obstacle,
                    compiler.options().empty() ? "" : fmt::format(" It was built with {}.", compiler.options())),
        fmt::format("{}{}{}{} makes the compiler explain itself.", remedy.step,
                    starts_fusing ? " Fused multiply-adds may then change the last digits of results." : "",
                    remedy.step.empty() ? "" : " ", compiler.report_option())};
}

}  // namespace strobo::findings
