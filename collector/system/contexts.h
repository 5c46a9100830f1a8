#pragma once
// Collector code runs in one of three contexts. Each allows more than the one before, and the later two have a token,
// which a function that needs the context takes as a parameter.
//
//   anywhere    in a wrapper or a signal handler, on a stack that may have no room: no token
//   OwnStack    on a stack of the collector's, so with room for buffers and for an errand: see own_stack.h
//   FileAccess  where waiting for a file system is allowed: on the writer's thread, and as the process starts or ends

namespace strobo::collector {

class OwnStack {
public:
    OwnStack(const OwnStack&) = delete;
    OwnStack& operator=(const OwnStack&) = delete;

protected:
    OwnStack() = default;
    ~OwnStack() = default;
    friend struct OwnStackGrant;
};

class FileAccess : public OwnStack {
    FileAccess() = default;
    ~FileAccess() = default;
    friend struct FileAccessGrant;
};

/// For own_stack.h alone.
struct OwnStackGrant {
    template <typename Job>
    static void run(Job& job) noexcept {
        const OwnStack token;
        job(token);
    }
};

/// For errand.h and the writer alone.
struct FileAccessGrant {
    template <typename Job>
    static void run(Job job) noexcept {
        const FileAccess token;
        job(token);
    }
};

}  // namespace strobo::collector
