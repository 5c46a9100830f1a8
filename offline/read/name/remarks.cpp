#include "offline/read/name/remarks.h"

#include <fmt/core.h>

#include <algorithm>

#include "offline/read/name/last_places.h"
#include "offline/read/name/python_sites.h"
#include "runtime/safe/format/loss_cause.h"

namespace strobo::read {
namespace {

std::string note_of_folding(records::Folding folding) {
    return fmt::format(
        "There are too many distinct stacks, so the rarest are folded, and [...] marks them. Self figures are "
        "complete, except under --function. {}",
        folding == records::Folding::order_lost
            ? "So are totals, but the order of the frames between the marks is lost."
            : "[unknown callers] stands for frames that are left out, and totals that they may add to are missing.");
}

}  // namespace

void add_once(std::vector<std::string>& texts, const std::string& text) {
    // Finishing removes all repeats. This only keeps ten thousand ranks from piling up the same few.
    constexpr ptrdiff_t kRecent = 16;
    const auto recent = texts.end() - std::min(std::ssize(texts), kRecent);
    if (std::find(recent, texts.end(), text) == texts.end()) texts.push_back(text);
}

std::string unwritten_part(int error) {
    return fmt::format("Part of the profile could not be written: {}.", format::loss_cause(error));
}

void add_remarks(const records::Recording& recording, profile::Run& run) {
    if (recording.header) {
        for (const std::string& note : recording.header->notes) add_once(run.notes, note);
    }
    if (const std::string note = note_of_unread_python(recording); !note.empty()) add_once(run.notes, note);
    for (const records::Note& note : recording.notes) {
        add_once(note.loss ? run.losses : note.from_program ? run.program_notes : run.notes, note.text);
    }
    if (recording.folding != records::Folding::none) add_once(run.notes, note_of_folding(recording.folding));
    if (const std::string note = note_of_silence(recording, last_sign_of_life(recording)); !note.empty())
        run.notes.push_back(note);
    if (const auto& end = recording.end; end && end->ending == format::Ending::stopped) {
        run.losses.push_back(fmt::format("Process {} has no samples after its first {:.2f} s: {}.",
                                         recording.header ? recording.header->pid : 0, end->time * kNanosecond,
                                         end->reason.empty() ? "it confined itself" : end->reason));
    }
}

}  // namespace strobo::read
