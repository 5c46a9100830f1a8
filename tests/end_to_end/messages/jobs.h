#pragma once

#include <map>

#include "tests/end_to_end/launch/local_jobs.h"

namespace strobo::test {

struct MpiFamily {
    std::string name;  ///< Debian's suffix for its commands.
    std::string launcher;
};

inline std::ostream& operator<<(std::ostream& stream, const MpiFamily& mpi) { return stream << mpi.name; }

inline const MpiFamily kOpenMpiFamily{"openmpi", "mpirun.openmpi"};
inline const MpiFamily kMpichFamily{"mpich", "mpirun.mpich -localhost 127.0.0.1"};

constexpr int64_t kAny = -1, kMissing = -2;

/// What the ranks of a job did in one call from one function.
struct Amounts {
    int64_t calls, sent, received;

    bool operator==(const Amounts& other) const {
        return (calls == other.calls || calls == kAny || other.calls == kAny) && sent == other.sent &&
               received == other.received;
    }
};

inline std::ostream& operator<<(std::ostream& stream, const Amounts& amounts) {
    return stream << amounts.calls << " calls, " << amounts.sent << " sent, " << amounts.received << " received";
}

/// By "CALLER CALL", with the call's "MPI_" left out.
using AmountsByCall = std::map<std::string, Amounts>;
/// By "FROM to TO".
using BytesByPair = std::map<std::string, int64_t>;

class MessageJobs : public LocalJobs {
protected:
    static std::string program(const std::string& name) {
        return shell_word(source_dir() / "tests/programs/messages" / name);
    }

    /// Every function keeps its frame, so that it is the caller of its own calls.
    void build(const std::string& compiler, const std::string& arguments) const {
        launch(fmt::format("{} -O0 -g -pthread {}", compiler, arguments));
    }

    /// The rows that have a count.
    [[nodiscard]] AmountsByCall amounts(const std::string& profile = "p", bool by_caller = true) const {
        const Json report = box.report(profile + " --by mpi-call");
        const auto figure = [](const Json& cell) { return cell.is_null() ? kMissing : cell.get<int64_t>(); };
        AmountsByCall found;
        for (const Json& row : report["rows"]) {
            if (row.at("calls").is_null()) continue;
            const std::string caller = by_caller ? row["caller"].get<std::string>() + " " : "";
            Amounts& sum = found[caller + row["name"].get<std::string>().substr(4)];
            const Amounts one{row["calls"], figure(row["sent_bytes"]), figure(row["received_bytes"])};
            sum = {sum.calls + one.calls, sum.sent + one.sent, sum.received + one.received};
            EXPECT_EQ(row.at("bytes"), one.sent < 0 ? Json() : Json(one.sent + one.received)) << row;
        }
        return found;
    }

    [[nodiscard]] BytesByPair pairs(const std::string& arguments) const {
        const Json report = box.report(arguments + " --by rank-pair");
        BytesByPair found;
        for (const Json& row : report["rows"]) found[row["name"]] = row["bytes"];
        return found;
    }
};

class MessagesOfEachMpi : public MessageJobs, public testing::WithParamInterface<MpiFamily> {
protected:
    const MpiFamily& mpi = GetParam();
};

}  // namespace strobo::test
