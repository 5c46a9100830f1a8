// Waits for 0.1 s in each of the calls that _FORTIFY_SOURCE renames.
#include "common.h"

#include <poll.h>
#include <sys/socket.h>

static int ends[2];
// The compiler must not know these to fit, or it would call the plain functions.
static volatile size_t one = 1;

static void* feed(void* unused) {
    for (int i = 0; i < 4; i++) CHECK(usleep(100000) == 0 && write(ends[1], "\n", 1) == 1);
    return unused;
}

OWN_FRAME static void in_read(void) {
    char bytes[4];
    CHECK(read(ends[0], bytes, one) == 1);
}

OWN_FRAME static void in_recv(void) {
    char bytes[4];
    CHECK(recv(ends[0], bytes, one, 0) == 1);
}

OWN_FRAME static void in_recvfrom(void) {
    char bytes[4];
    struct sockaddr_storage sender;
    socklen_t size = sizeof sender;
    CHECK(recvfrom(ends[0], bytes, one, 0, (struct sockaddr*)&sender, &size) == 1 && size < sizeof sender);
}

OWN_FRAME static void in_fread(void) {
    char bytes[4];
    CHECK(fread(bytes, 1, one, fdopen(ends[0], "r")) == 1);
}

OWN_FRAME static void in_ppoll(void) {
    struct pollfd none[2] = {{.fd = -1}};
    CHECK(ppoll(none, one, &(struct timespec){0, 100000000}, NULL) == 0);
}

int main(void) {
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    const pthread_t feeder = start_thread(feed, NULL);
    in_read();
    in_recv();
    in_recvfrom();
    in_fread();
    in_ppoll();
    join_thread(feeder);
    return say_ok();
}
