#pragma once
// An MPI call as machine words. All that we wrap take only integers, pointers and handles, and a handle is one of the
// first two, so the same wrapper serves every MPI library without its mpi.h.

#include <array>
#include <cstdint>
#include <string_view>

namespace strobo::messages {

using Word = uintptr_t;
/// As many as the longest call has. Those past a call's own are whatever its caller left there.
using Words = std::array<Word, 13>;

constexpr int kSuccess = 0;

/// What a call does with messages.
enum class Pattern : uint8_t {
    none,  ///< It is only counted.
    send,
    receive,
    send_and_receive,
    partitioned_receive,
    put,
    get,
    put_and_get,
    compare_and_swap,
    from_root,
    to_root,
    all_gather,
    all_to_all,
    all_reduce,
    reduce_scatter,
    scan,
    neighbours,
    start,
    complete,
    free_request,
    free_communicator,  ///< Or window.
};

enum class Form : uint8_t { blocking, immediate, persistent };

/// The arguments that matter to us, each with the letter that stands for it in calls.h.
enum class Role : uint8_t {
    send_buffer,     ///< s
    send_count,      ///< n
    send_counts,     ///< N
    send_type,       ///< t
    send_types,      ///< T
    receive_count,   ///< m
    receive_counts,  ///< M
    receive_type,    ///< u
    receive_types,   ///< U
    partitions,      ///< k
    partner,         ///< p: the destination, the target or the root.
    source,          ///< f
    operation,       ///< o
    communicator,    ///< c
    window,          ///< w
    request_count,   ///< a
    requests,        ///< q: one, or an array.
    statuses,        ///< S: one, or an array.
    flag,            ///< F
    index,           ///< i
    index_count,     ///< O
    indexes,         ///< I
};
constexpr std::string_view kRoleLetters = "snNtTmMuUkpfocwaqSFiOI";

struct Signature {
    static constexpr uint8_t kAbsent = UINT8_MAX;

    Pattern pattern;
    Form form;
    bool has_wide_counts;  ///< They are MPI_Count, and not int.
    std::array<uint8_t, kRoleLetters.size()> places{};

    /// `letters` has one for each argument up to the last that matters, with '_' for the others.
    consteval Signature(Pattern of_pattern, Form of_form, bool wide, std::string_view letters)
        : pattern(of_pattern), form(of_form), has_wide_counts(wide) {
        places.fill(kAbsent);
        for (size_t place = 0; place < letters.size(); ++place) {
            if (letters[place] != '_') places.at(kRoleLetters.find(letters[place])) = static_cast<uint8_t>(place);
        }
    }
};

/// One call that is being made.
struct Call {
    using Function = int (*)(Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word);

    const Signature& signature;
    Function next;
    Words& words;

    [[nodiscard]] bool has(Role role) const noexcept {
        return signature.places[static_cast<size_t>(role)] != Signature::kAbsent;
    }
    /// These three are for a role that it `has`.
    Word& operator[](Role role) const noexcept { return words[signature.places[static_cast<size_t>(role)]]; }
    [[nodiscard]] int integer(Role role) const noexcept { return static_cast<int>((*this)[role]); }
    template <typename Item>
    [[nodiscard]] Item* pointer(Role role) const noexcept {
        return reinterpret_cast<Item*>((*this)[role]);
    }

    [[gnu::always_inline]] int pass_on() const {
        const auto [a, b, c, d, e, f, g, h, i, j, k, l, m] = words;
        return next(a, b, c, d, e, f, g, h, i, j, k, l, m);
    }
};

}  // namespace strobo::messages
