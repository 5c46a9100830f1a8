#include "tests/unit/unwind/walking.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <csetjmp>
#include <mutex>

#include "collector/unwind/module_file.h"

namespace strobo::test {
namespace {

using namespace collector;

struct NamedModule {
    uint64_t identity;
    uintptr_t bias;
};
NamedModule named_modules[4096];
std::mutex naming;

/// A sandbox's path is part of the identity, so that no test finds what another has learnt.
uint32_t name_by_path(const Image& image) noexcept {
    char path[96] = {};
    if (!copy_if_readable(path, image.object().name, sizeof path - 1)) return 0;
    const uint64_t identity = std::hash<std::string_view>()(path) | 1;
    const std::lock_guard lock(naming);
    uint32_t id = 1;
    while (named_modules[id].identity != 0 && named_modules[id].identity != identity) ++id;
    named_modules[id] = {identity, image.object().bias};
    return id;
}

}  // namespace

Unwinder new_unwinder() {
    static std::once_flag prepared;
    std::call_once(prepared, [] {
        name_module = name_by_path;
        prepare_unwinding(true);
    });
    Unwinder unwinder{};
    unwinder.set_stack(main_thread_stack());
    return unwinder;
}

uintptr_t address_in(format::Frame frame) { return named_modules[frame.module()].bias + frame.offset(); }

Stack walk_from(Unwinder& unwinder, const Registers& registers, size_t room) {
    std::vector<format::Frame> frames(room);
    const Walk walk = unwinder.walk(registers, frames);
    Stack stack{{}, walk.whole};
    for (size_t i = 0; i < walk.count; ++i) stack.addresses.push_back(address_in(frames[i]));
    return stack;
}

[[gnu::noinline]] Stack stack_here(size_t room) {
    Unwinder unwinder = new_unwinder();
    Stack stack = walk_from(unwinder, current_registers(), room);
    stack.addresses.erase(stack.addresses.begin());
    return stack;
}

Library::Library(const std::string& compiler_and_flags, const std::string& source, const std::string& then) {
    sandbox_.output_of(fmt::format("{} -shared -fPIC {} -o library.so && {}", compiler_and_flags,
                                   shell_word(source_dir() / "tests/programs/stacks" / source), then));
    handle_ = dlopen(path().c_str(), RTLD_LAZY);
    if (handle_ == nullptr) throw std::runtime_error(dlerror());
}

Library::~Library() { dlclose(handle_); }

void* Library::symbol(const char* name) const {
    void* found = dlsym(handle_, name);
    if (found == nullptr) throw std::runtime_error(dlerror());
    return found;
}

void Library::read_file(const std::string& other_file) const {
    const uint32_t id = new_unwinder().frame_at(address_of(symbol("all_shapes"))).module();
    const int descriptor = open((other_file.empty() ? path() : other_file).c_str(), O_RDONLY);
    read_module_file(id, named_modules[id].bias, descriptor);
    close(descriptor);
}

Stack stack_under(void (*function)(Callback*)) {
    static Stack found;
    static std::jmp_buf way_out;
    if (setjmp(way_out) == 0) {
        function([] {
            found = stack_here();
            std::longjmp(way_out, 1);
        });
    }
    return found;
}

std::string names_in(const Stack& stack) {
    std::string names;
    for (const uintptr_t address : stack.addresses) {
        Dl_info found{};
        dladdr(pointer_to<void>(address), &found);
        names += address == kGap ? "[...]" : found.dli_sname != nullptr ? found.dli_sname : "?";
        names += ';';
    }
    return names;
}

}  // namespace strobo::test
