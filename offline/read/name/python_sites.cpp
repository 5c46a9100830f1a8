#include "offline/read/name/python_sites.h"

#include <algorithm>

#include "runtime/safe/settings/python_script.h"

namespace strobo::read {
namespace {

/// Its path within the standard library or the folder of installed packages, if it lies in one.
std::optional<std::string> name_as_library(const std::string& file) {
    for (const std::string_view folder : {"/site-packages/", "/dist-packages/", "/lib/python3.", "/lib64/python3."}) {
        if (const size_t at = file.rfind(folder); at != std::string::npos)
            return file.substr(file.find('/', at + folder.size() - 1) + 1);
    }
    // An installed command, which only calls into its package.
    const std::string_view name = settings::base_name(file);
    if (file.ends_with("/bin/" + std::string(name)) && !name.ends_with(".py")) return std::string(name);
    // Such as "<frozen importlib._bootstrap>". The others are code that the user typed or made.
    const bool is_built_in =
        file.starts_with('<') && file != "<string>" && file != "<stdin>" && !file.starts_with("<ipython-input");
    return is_built_in ? std::optional(file) : std::nullopt;
}

}  // namespace

const profile::Module& PythonSites::module_of(const std::string& file) {
    const auto [module, is_new] = modules_.try_emplace(file);
    if (!is_new) return module->second;
    const std::optional<std::string> library = name_as_library(file);
    return module->second = {.name = library.value_or(std::string(settings::base_name(file))),
                             .path = file,
                             .system = library.has_value(),
                             .kind = library ? profile::CodeKind::interpreter : profile::CodeKind::own};
}

const symbols::Site* PythonSites::site_of(const records::Python& python, format::PythonFrame frame) {
    symbols::Site site{.interpreted = true};
    if (const auto found = python.code.find(frame.code); found == python.code.end()) {
        site.module = &module_of("<unknown>");
        site.frames = {{"[unknown Python function]"}};
    } else {
        const records::PythonCode& code = found->second;
        // From 3.13, a frame of this made-up file checks what each __init__ returns.
        if (code.file == "__init__") return nullptr;
        site.module = &module_of(code.file);
        const uint32_t line = records::line_at(code, python.minor_version, frame.place);
        site.frames = {{code.name, {code.file, code.first_line}, {code.file, line}}};
    }
    return &*sites_.insert(std::move(site)).first;
}

void tell_python_files_apart(profile::Profile& profile) {
    std::map<std::string, std::set<profile::ModuleId>> namesakes;
    for (const profile::Function& function : profile.functions) {
        if (function.interpreted) namesakes[profile.modules[function.module].name].insert(function.module);
    }
    for (const auto& [name, modules] : namesakes) {
        // One more folder at a time, until all differ.
        for (std::set<std::string> names{name}; names.size() < modules.size();) {
            names.clear();
            for (const profile::ModuleId id : modules) {
                profile::Module& module = profile.modules[id];
                const size_t before = module.path.size() - std::min(module.path.size(), module.name.size() + 2);
                const size_t slash = module.path.rfind('/', before);
                module.name = before == 0 || slash == std::string::npos || slash == 0 ? module.path
                                                                                      : module.path.substr(slash + 1);
                names.insert(module.name);
            }
            const auto is_whole = [&](auto id) { return profile.modules[id].name == profile.modules[id].path; };
            if (std::ranges::all_of(modules, is_whole)) break;
        }
    }
}

std::string note_of_unread_python(const records::Recording& recording) {
    // Format 1 has no Python frames at all.
    if (recording.python.minor_version != 0 || !recording.header || !recording.header->loading_cost) return "";
    for (const auto& [id, module] : recording.modules) {
        const std::string_view name = settings::base_name(module.path);
        if (settings::is_python_name(name) && !name.starts_with("libpython3.so"))
            return std::string(name) + " has only native stacks: Python's functions are read for CPython 3.9 to 3.15.";
    }
    return "";
}

}  // namespace strobo::read
