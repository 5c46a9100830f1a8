#pragma once

#include "offline/profile/machine_code.h"

namespace strobo::findings {

struct SlowLoop {
    const profile::FunctionCode& code;
    const profile::LoopCopy& copy;  ///< The one that took most time.
    const profile::Mix& mix;        ///< Of that copy.
    bool has_vector_copy;           ///< That copy has no vectors, but another that was sampled has.
    std::optional<uint32_t> cpu_bits;
};

/// A compiler that must keep the order of a sum multiplies in vectors, and then adds one value at a time.
inline bool is_mostly_scalar(const profile::Mix& mix) { return mix.scalar_float > mix.vector_float; }

struct VectorAdvice {
    std::string evidence;  ///< Goes on from "a loop that".
    std::string advice;
};

VectorAdvice vector_advice(const SlowLoop& loop);

}  // namespace strobo::findings
