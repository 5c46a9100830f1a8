#include "collector/sampling/hand_over.h"

#include <utility>

#include "collector/store/store.h"
#include "collector/system/environment.h"
#include "collector/system/this_process.h"
#include "runtime/safe/settings/words.h"

namespace strobo::collector {
namespace {

settings::RunEntry entry_for_exec, usual_entry;
Nanoseconds launch_time;

char** place_of_run_variable(char* const* environment) noexcept {
    for (char* const* place = environment; place != nullptr && *place != nullptr; ++place) {
        std::string_view entry = *place;
        if (settings::take_field(entry, '=') == settings::kRunVariable) return const_cast<char**>(place);
    }
    return nullptr;
}

}  // namespace

void count_from_launch() noexcept {
    if (this_run.hand_over.pid != this_process.pid || this_run.hand_over.launch_time == 0) return;
    launch_time = this_run.hand_over.launch_time;
    this_process.age_when_loaded = std::max<Nanoseconds>(read_clock(CLOCK_REALTIME) - launch_time, 0);
    this_process.start -= this_process.age_when_loaded;
}

void clear_hand_over() noexcept {
    char** place =
        std::exchange(this_run.hand_over, {}).pid != 0 ? place_of_run_variable(program_environment()) : nullptr;
    if (place == nullptr) return;
    settings::describe_run(this_run, usual_entry);
    // In place, since main is given this same array.
    *place = usual_entry;
}

ExecHandOver::ExecHandOver(char* const* environment) noexcept {
    if (!this_process.is_recording() || (place_ = place_of_run_variable(environment)) == nullptr) return;
    theirs_ = *place_;
    leaves_run_ = !std::string_view(theirs_).ends_with(this_run.path);
    began_ = this_process.age();
    faults_before_ = own_usage().ru_minflt;
}

void ExecHandOver::write() noexcept {
    if (place_ == nullptr || leaves_run_ || has_anything_to_say()) return;
    this_run.hand_over = {this_process.pid, own_process_cpu + time_spent_since(began_),
                          faults_in_fork_handler + own_usage().ru_minflt - faults_before_};
    if (this_run.opener.pid == this_process.pid) this_run.hand_over.launch_time = launch_time;
    settings::describe_run(this_run, entry_for_exec);
    *place_ = entry_for_exec;
}

ExecHandOver::~ExecHandOver() {
    if (place_ != nullptr && *place_ == entry_for_exec) *place_ = theirs_;
}

}  // namespace strobo::collector
