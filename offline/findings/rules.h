#pragma once
// A rule is a function from a job to nothing, or to one cause with its evidence. Each has a file of its own, and a
// place in the list in findings.cpp.

#include "offline/findings/finding.h"
#include "offline/findings/job.h"

namespace strobo::findings {

std::optional<Finding> stuck(const Job& job);
std::optional<Finding> shared_cpus(const Job& job);
/// A part of `shared_cpus`, for jobs of several processes and no ranks.
std::optional<Finding> queuing_processes(const Job& job);
std::optional<Finding> idle_cpus(const Job& job);
std::optional<Finding> serial(const Job& job);
std::optional<Finding> serial_step(const Job& job);
std::optional<Finding> mutexes(const Job& job);
std::optional<Finding> imbalance(const Job& job);
std::optional<Finding> communication(const Job& job);
std::optional<Finding> small_messages(const Job& job);
std::optional<Finding> io(const Job& job);
std::optional<Finding> sleeping(const Job& job);
std::optional<Finding> allocation(const Job& job);
std::optional<Finding> memory(const Job& job);
std::optional<Finding> unoptimised(const Job& job);
std::optional<Finding> slow_library(const Job& job);
std::optional<Finding> python_bytecode(const Job& job);
std::optional<Finding> python_imports(const Job& job);
std::optional<Finding> python_gil(const Job& job);
std::optional<Finding> scalar_loop(const Job& job);

}  // namespace strobo::findings
