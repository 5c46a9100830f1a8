#pragma once
// Standard types in Boost.Serialization. Boost's own code for them allocates whatever size a file claims, and lays
// them out differently from release to release. Here memory grows only as content really arrives.

#include <algorithm>
#include <boost/archive/binary_iarchive.hpp>
#include <boost/archive/binary_oarchive.hpp>
#include <boost/serialization/version.hpp>
#include <optional>
#include <string>
#include <vector>

#include "offline/archive/compression.h"
#include "offline/profile/profile.h"
#include "offline/records/records.h"

namespace strobo::archive {

using Writer = boost::archive::binary_oarchive;
using Reader = boost::archive::binary_iarchive;

template <typename T>
concept Sequence = requires(T sequence) {
    sequence.resize(0);
};
template <typename T>
concept Optional = requires(T optional) {
    optional.has_value();
};
template <typename T>
concept Pair = requires(T pair) {
    pair.second;
};
template <typename T>
concept Number = std::is_arithmetic_v<T> && !std::is_same_v<T, bool>;

/// Saves or loads, as `archive` does. A type of another kind needs a `serialize` function.
template <typename Archive, typename T>
void transfer(Archive& archive, T& value);

/// A member that keeps its default where the archive is too old to have it.
template <typename T>
struct Since {
    bool is_stored;
    T& member;
};
template <typename T>
Since(bool, T&) -> Since<T>;

template <typename Archive, typename T>
void transfer(Archive& archive, Since<T>& value) {
    if (value.is_stored) transfer(archive, value.member);
}

template <typename Archive, typename... T>
void transfer_all(Archive& archive, T&&... values) {
    (transfer(archive, values), ...);
}

template <typename Archive, Sequence T>
void transfer_sequence(Archive& archive, T& items) {
    constexpr size_t kStride = 65536 / sizeof items[0];
    uint64_t count = items.size();
    archive& count;
    if (count > kMaxContentBytes) throw records::Damage("a list is longer than an archive can be");
    if constexpr (Archive::is_loading::value) items.clear();
    for (size_t done = 0; done < count; done += kStride) {
        const size_t stride = std::min(count - done, kStride);
        if constexpr (Archive::is_loading::value) items.resize(done + stride);
        if constexpr (!Number<typename T::value_type>) {
            for (size_t i = 0; i < stride; ++i) transfer(archive, items[done + i]);
        } else if constexpr (Archive::is_loading::value) {
            archive.load_binary(&items[done], stride * sizeof items[0]);
        } else {
            archive.save_binary(&items[done], stride * sizeof items[0]);
        }
    }
}

/// One member of each of `rows`. Columns compress better than rows, and take one call each.
template <typename Row, typename Member>
struct Column {
    std::vector<Row>& rows;
    Member Row::*member;
};
template <typename Row, typename Member>
Column(std::vector<Row>&, Member Row::*) -> Column<Row, Member>;

template <typename Archive, typename Row, typename Member>
void transfer(Archive& archive, Column<Row, Member>& column) {
    std::vector<Member> values;
    if constexpr (Archive::is_saving::value) {
        values.reserve(column.rows.size());
        for (const Row& row : column.rows) values.push_back(row.*column.member);
    }
    transfer_sequence(archive, values);
    if constexpr (Archive::is_loading::value) {
        if (column.rows.empty()) column.rows.resize(values.size());
        if (values.size() != column.rows.size()) throw records::Damage("a thread's columns differ in length");
        for (size_t i = 0; i < values.size(); ++i) column.rows[i].*column.member = values[i];
    }
}

template <typename Archive, typename T>
void transfer(Archive& archive, T& value) {
    constexpr bool kLoading = Archive::is_loading::value;
    if constexpr (Sequence<T>) {
        transfer_sequence(archive, value);
    } else if constexpr (Optional<T>) {
        bool present = value.has_value();
        transfer(archive, present);
        if (present) transfer(archive, value ? *value : value.emplace());
    } else if constexpr (Pair<T>) {
        transfer_all(archive, value.first, value.second);
    } else if constexpr (std::is_same_v<T, bool> || std::is_enum_v<T>) {
        auto byte = static_cast<uint8_t>(value);
        archive& byte;
        if constexpr (kLoading) value = static_cast<T>(byte);
    } else {
        archive& value;
    }
}

/// Boost's header would make an older Boost refuse what a newer one wrote.
constexpr unsigned kArchiveFlags = boost::archive::no_header | boost::archive::no_codecvt;

/// Without the threads' costs.
void save_profile(Writer& archive, const profile::Profile& profile);
/// Does not check what it loads.
void load_profile(Reader& archive, profile::Profile& profile);

/// The costs of several threads, end to end.
struct CostLists {
    std::vector<uint64_t> lengths;
    std::vector<profile::Cost> costs;
};

void save_costs(Writer& archive, const CostLists& lists);
void load_costs(Reader& archive, CostLists& lists);

}  // namespace strobo::archive
