#pragma once

#include "offline/profile/machine_code.h"

namespace strobo::findings {

struct SlowLoop {
    const profile::FunctionCode& code;
    const profile::LoopCopy& copy;  ///< The one that took most time.
    uint16_t bits;                  ///< Of that copy's arithmetic. 0 if it is scalar.
    uint16_t bits_of_other_copy;    ///< Of one that was sampled.
    std::optional<uint32_t> cpu_bits;
};

struct VectorAdvice {
    std::string evidence;  ///< Goes on from "a loop that".
    std::string advice;
};

VectorAdvice vector_advice(const SlowLoop& loop);

}  // namespace strobo::findings
