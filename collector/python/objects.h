#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "collector/python/footprint.h"
#include "collector/python/layout.h"
#include "collector/system/clocks.h"
#include "collector/system/memory.h"

namespace strobo::collector::python {

/// A string, as CPython holds it.
struct Text {
    std::string_view bytes;
    uint32_t width;  ///< Of a character.
};

/// The words whose values, taken in order, prove that a thread's frames are still the same. Each lies where the ones
/// before it lead.
struct Witnesses {
    std::span<const uintptr_t*> room;
    size_t count = 0;  ///< Can exceed the room.
};

/// Reads the interpreter's objects for one walk. A signal can find a frame half built, with the pointers that its last
/// user left there, so each page is tried first and each object's type is checked. The thread then holds the GIL, so no
/// other frees a page in between. Signal-safe.
class Objects {
public:
    /// `own_stack` is the part of the thread's stack that is in use.
    Objects(const Layout& layout, AddressRange own_stack, Witnesses* witnesses) noexcept
        : layout_(layout), own_stack_(own_stack), witnesses_(witnesses) {}

    /// 0 if it can't be read.
    template <typename Value = uintptr_t>
    Value read(uintptr_t address) noexcept {
        return address % sizeof(Value) == 0 && is_mapped(address) ? *pointer_to<const Value>(address) : 0;
    }
    /// The same, for a value that tells this stack from others.
    template <typename Value = uintptr_t>
    Value read_witness(uintptr_t address) noexcept {
        if (witnesses_ != nullptr && is_mapped(address) && witnesses_->count++ < witnesses_->room.size())
            witnesses_->room[witnesses_->count - 1] = pointer_to<const uintptr_t>(address & ~uintptr_t{7});
        return read<Value>(address);
    }

    /// Makes witnesses of the words that hold `content`, which was read before.
    void watch(std::string_view content) noexcept {
        if (witnesses_ == nullptr) return;
        for (size_t at = 0; at < content.size(); at += sizeof(uintptr_t)) read_witness(address_of(content.data() + at));
    }

    /// Whether the objects that are read from now on belong to running frames, which keep them alive. A page then needs
    /// no new try if a walk has lately found it readable.
    void set_alive(bool are_alive) noexcept { are_alive_ = are_alive; }

    bool is_code(uintptr_t object) noexcept { return has_type(object, code_type); }
    /// Both leave out what is past `most_bytes`.
    std::optional<Text> text_of(uintptr_t object, size_t most_bytes) noexcept;
    std::optional<std::string_view> bytes_of(uintptr_t object, size_t most_bytes) noexcept;

    Footprint footprint;

private:
    /// Known by name, since a program that embeds Python can have its own copy of a type, at another address.
    struct Type {
        std::string_view name;
        std::atomic<uintptr_t> address;
    };
    static inline constinit Type code_type{"code"}, text_type{"str"}, bytes_type{"bytes"};

    bool is_mapped(uintptr_t address) noexcept {
        const uintptr_t page = address / kSmallestPage;
        return (mapped_pages_[page % std::size(mapped_pages_)] == page && page != 0) || try_page(address);
    }
    [[gnu::noinline]] bool try_page(uintptr_t address) noexcept;
    std::optional<std::string_view> content_at(uintptr_t start, size_t bytes) noexcept;
    bool has_type(uintptr_t object, Type& type) noexcept;

    const Layout& layout_;
    AddressRange own_stack_;
    Witnesses* witnesses_;
    bool are_alive_ = false;
    /// The time in steps of about half a second, above the bits of a page's number.
    uintptr_t epoch_ = static_cast<uintptr_t>(coarse_now() >> 29) << 52;
    uintptr_t mapped_pages_[256] = {};
};

}  // namespace strobo::collector::python
