#pragma once
// Declares how a class lies in an archive. Boost stores each class's version once, ahead of its first object.

#include "offline/archive/transfer.h"

namespace strobo::archive {

/// Boost itself would go on to read a newer layout as if it were the known one.
inline void check_class_version(unsigned stored, unsigned known) {
    if (stored > known) throw records::Damage("it holds a class of a version that this strobo can't read");
}

}  // namespace strobo::archive

/// For use outside any namespace. The members are written `x.member`. A new one goes last, in STROBO_SINCE, with the
/// class's version raised.
#define STROBO_ARCHIVE_CLASS(Namespace, Class, class_version, ...)      \
    BOOST_CLASS_VERSION(Namespace::Class, class_version)                \
    namespace Namespace {                                               \
    template <typename Archive>                                         \
    void serialize(Archive& stream, Class& x, unsigned version) {       \
        ::strobo::archive::check_class_version(version, class_version); \
        ::strobo::archive::transfer_all(stream, __VA_ARGS__);           \
    }                                                                   \
    }

/// A member that older versions of its class lack. It keeps its default when one of those is loaded.
#define STROBO_SINCE(first_version, member) \
    ::strobo::archive::Since { version >= (first_version), member }
