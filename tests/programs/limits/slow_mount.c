// Usage: slow_mount STORE MOUNT. Shows the folder STORE at MOUNT through FUSE, and takes 100 ms over each operation, as
// a busy network file system can. For each it prints the monotonic time, the thread that asked, its name and its path.
#define FUSE_USE_VERSION 31
#include "common.h"

#include <fuse.h>

static int store;

// Gives the path within the store.
static const char* delayed(const char* operation, const char* path) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    dprintf(1, "%ld.%09ld %d %s %s\n", now.tv_sec, now.tv_nsec, fuse_get_context()->pid, operation, path);
    usleep(100000);
    return path[1] != '\0' ? path + 1 : ".";
}

static int outcome(long result) { return result < 0 ? -errno : (int)result; }

static int on_getattr(const char* path, struct stat* status, struct fuse_file_info* file) {
    (void)file;
    return outcome(fstatat(store, delayed("getattr", path), status, AT_SYMLINK_NOFOLLOW));
}

static int on_mkdir(const char* path, mode_t mode) { return outcome(mkdirat(store, delayed("mkdir", path), mode)); }
static int on_unlink(const char* path) { return outcome(unlinkat(store, delayed("unlink", path), 0)); }

static int on_rename(const char* from, const char* to, unsigned flags) {
    return outcome(renameat2(store, delayed("rename", from), store, to + 1, flags));
}

static int on_create(const char* path, mode_t mode, struct fuse_file_info* file) {
    const int opened = outcome(openat(store, delayed("open", path), file->flags, mode));
    file->fh = (uint64_t)opened;
    return opened < 0 ? opened : 0;
}

static int on_open(const char* path, struct fuse_file_info* file) { return on_create(path, 0, file); }

static int on_write(const char* path, const char* bytes, size_t size, off_t offset, struct fuse_file_info* file) {
    delayed("write", path);
    return outcome(pwrite((int)file->fh, bytes, size, offset));
}

static int on_flush(const char* path, struct fuse_file_info* file) {
    (void)file;
    delayed("close", path);
    return 0;
}

static int on_release(const char* path, struct fuse_file_info* file) {
    (void)path;
    return outcome(close((int)file->fh));
}

static int on_utimens(const char* path, const struct timespec times[2], struct fuse_file_info* file) {
    (void)file;
    return outcome(utimensat(store, delayed("utimens", path), times, 0));
}

// Names are remembered for as long as an NFS client does.
static void* on_init(struct fuse_conn_info* connection, struct fuse_config* config) {
    (void)connection;
    config->entry_timeout = config->attr_timeout = 30;
    return NULL;
}

int main(int argc, char** argv) {
    CHECK(argc == 3 && (store = open(argv[1], O_RDONLY | O_DIRECTORY)) >= 0);
    static const struct fuse_operations operations = {.getattr = on_getattr,
                                                      .mkdir = on_mkdir,
                                                      .unlink = on_unlink,
                                                      .rename = on_rename,
                                                      .create = on_create,
                                                      .open = on_open,
                                                      .write = on_write,
                                                      .flush = on_flush,
                                                      .release = on_release,
                                                      .utimens = on_utimens,
                                                      .init = on_init};
    char* arguments[] = {argv[0], "-f", argv[2]};
    return fuse_main(3, arguments, &operations, NULL);
}
