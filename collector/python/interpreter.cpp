#include "collector/python/interpreter.h"

namespace strobo::collector::python {
namespace {

/// One is never changed once a walk may be using it.
constinit Interpreter loadings[8]{};
std::atomic<size_t> loading_count;

std::optional<Layout> layout_of(const ExportedSymbols& symbols, bool is_program) noexcept {
    if (const uintptr_t version_at = symbols.find("Py_Version").start) {
        const auto version = read_or_zero<uint64_t>(version_at);
        constexpr uint64_t kReleaseCandidate = 0xc;
        // Layouts still change in an alpha or a beta.
        if (version >> 24 != 3 || (version >> 4 & 0xf) < kReleaseCandidate) return {};
        const auto minor = static_cast<uint32_t>(version >> 16 & 0xff);
        // From 3.15 the thread's state is thread-local, and reaching that in a library can allocate.
        if (minor >= 15 && !is_program) return {};
        return minor < 13 ? fixed_layout(minor) : published_layout(minor, symbols.find("_PyRuntime").start);
    }
    // Older versions tell their number only to a call, so each is known by a function that it introduced.
    if (symbols.find("Py_NewRef").start != 0) return fixed_layout(10);
    return symbols.find("PyCMethod_New").start != 0 ? fixed_layout(9) : std::nullopt;
}

}  // namespace

bool was_loaded_anew(const LoadedObject& object, uint32_t module) noexcept {
    const Interpreter* known = interpreter.load(std::memory_order_acquire);
    return known != nullptr && known->module == module && known->bias != object.bias;
}

void look_for_interpreter(const ExportedSymbols& symbols, const LoadedObject& object, uint32_t module) noexcept {
    if (interpreter != nullptr && !was_loaded_anew(object, module)) return;
    const AddressRange evaluator = symbols.find("_PyEval_EvalFrameDefault");
    if (evaluator.start == 0) return;
    const auto function = [&](const char* name) { return pointer_to<uintptr_t()>(symbols.find(name).start); };
    const auto thread_state = function("PyGILState_GetThisThreadState");
    const auto newest = function("PyInterpreterState_Head"), main = function("PyInterpreterState_Main");
    const bool has_functions = thread_state != nullptr && newest != nullptr && main != nullptr;
    const std::optional<Layout> layout = layout_of(symbols, read_or_zero<char>(object.name) == '\0');
    const size_t number = layout && has_functions ? loading_count++ : std::size(loadings);
    if (number >= std::size(loadings)) return interpreter.store(nullptr);
    loadings[number] = {*layout,
                        module,
                        object.bias,
                        object.permanent,
                        {evaluator.start - object.bias, evaluator.end - object.bias},
                        thread_state,
                        newest,
                        main};
    interpreter.store(&loadings[number], std::memory_order_release);
}

}  // namespace strobo::collector::python
