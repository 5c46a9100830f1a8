#pragma once

#include <span>

#include "offline/profile/profile.h"

namespace strobo::analysis {

/// How many of these threads can run at once, on the CPUs that they are allowed.
size_t cpus_for(const profile::Profile& profile, std::span<const uint32_t> threads);

/// How many of its CPUs a job could be given.
size_t cpus_on_offer(const profile::Host& host);

/// The part of `elapsed` seconds that would be saved if their seconds of `work` kept all of those CPUs busy. Infinite
/// if each has a CPU.
double most_saving_on_cpus(const profile::Profile& profile, std::span<const uint32_t> threads, double elapsed,
                           double work);

}  // namespace strobo::analysis
