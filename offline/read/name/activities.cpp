#include "offline/read/name/activities.h"

#include "offline/call_tree/gpu_calls.h"

namespace strobo::read {

ActivityRules::ActivityRules(profile::Builder& builder)
    : builder_(builder),
      profile_(builder.profile()),
      io_(builder.activity({std::string(profile::kIoName)})),
      gpu_wait_(builder.activity({std::string(profile::kGpuWaitName)})),
      queue_(builder.activity({std::string(profile::kCpuQueueName), profile::Activity::Role::queuing})),
      sleep_(builder.activity({std::string(profile::kSleepName)})),
      uses_(profile::Node::kFirst) {}

ActivityRules::Use ActivityRules::use_of(profile::NodeId node) {
    while (uses_.size() <= node) {
        const profile::Function& function = profile_.function_at(uses_.size());
        Use use = uses_[profile_.nodes[uses_.size()].parent];
        if (function.kind == profile::CodeKind::own || function.kind == profile::CodeKind::interpreter) {
            use = Use::other;
        } else if (use == Use::other && function.name.starts_with("tMPI_")) {
            use = Use::thread_mpi;
        } else if (use == Use::other && function.kind == profile::CodeKind::io) {
            use = profile::only_converts_text(function.name) ? Use::text : Use::io;
        }
        uses_.push_back(use);
    }
    return uses_[node];
}

profile::ActivityId ActivityRules::activity_of(profile::NodeId node, profile::ActivityId by_stack,
                                               format::Measure measure) {
    const profile::Function& function = profile_.function_at(node);
    // A Selection tells strobo's own time by its marker.
    if (by_stack != profile::kCompute || function.marker == profile::Marker::collector) return by_stack;
    if (function.marker == profile::Marker::gpu_call && call_tree::waits_for_gpu(function.name)) return gpu_wait_;
    if (use_of(node) == Use::thread_mpi) return profile::kMpi;
    if (measure == format::Measure::queued) return queue_;
    if (function.marker == profile::Marker::gil_wait)
        return builder_.activity({std::string(profile::kGilWaitName), profile::Activity::Role::waiting});
    if (use_of(node) == Use::io) return io_;
    return measure == format::Measure::off_cpu ? sleep_ : by_stack;
}

}  // namespace strobo::read
