#pragma once

#include "offline/read/finish/completion.h"

namespace strobo::read {

/// By how many standard deviations samples may fall short of the CPU time, and still be scaled up to it.
constexpr double kDeviationsByChance = 3.5;

/// Samples tell shares, and the kernel's clock tells the total. This scales the samples to that total wherever they
/// miss it by no more than chance allows: for each long thread, and for all short threads together. A larger shortfall
/// is time that no sample could see, and stays.
void fit_samples_to_cpu_time(const profile::Profile& profile, std::span<Completion> completions);

}  // namespace strobo::read
