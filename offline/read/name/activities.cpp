#include "offline/read/name/activities.h"

#include "offline/call_tree/gpu_calls.h"

namespace strobo::read {

ActivityRules::ActivityRules(profile::Builder& builder)
    : profile_(builder.profile()),
      io_(builder.activity({std::string(profile::kIoName)})),
      gpu_wait_(builder.activity({std::string(profile::kGpuWaitName)})),
      queue_(builder.activity({std::string(profile::kCpuQueueName), profile::Activity::Role::queuing})),
      sleep_(builder.activity({std::string(profile::kSleepName)})),
      in_io_(profile::Node::kFirst) {}

bool ActivityRules::is_in_io(profile::NodeId node) {
    while (in_io_.size() <= node) {
        const profile::CodeKind kind = profile_.function_at(in_io_.size()).kind;
        const bool is_own = kind == profile::CodeKind::own || kind == profile::CodeKind::interpreter;
        in_io_.push_back(kind == profile::CodeKind::io || (!is_own && in_io_[profile_.nodes[in_io_.size()].parent]));
    }
    return in_io_[node];
}

profile::ActivityId ActivityRules::activity_of(profile::NodeId node, profile::ActivityId by_stack,
                                               format::Measure measure) {
    const profile::Function& function = profile_.function_at(node);
    // A Selection tells strobo's own time by its marker.
    if (by_stack != profile::kCompute || function.marker == profile::Marker::collector) return by_stack;
    if (function.marker == profile::Marker::gpu_call && call_tree::waits_for_gpu(function.name)) return gpu_wait_;
    if (measure == format::Measure::queued) return queue_;
    if (is_in_io(node)) return io_;
    return measure == format::Measure::off_cpu ? sleep_ : by_stack;
}

}  // namespace strobo::read
