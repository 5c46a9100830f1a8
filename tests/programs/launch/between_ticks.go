// Works only between the kernel's ticks, and sleeps through each of them past libc.
package main

// #include <time.h>
// static long coarse_now(void) {
//     struct timespec now;
//     clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
//     return now.tv_sec * 1000000000 + now.tv_nsec;
// }
// static long tick_length(void) {
//     struct timespec length;
//     clock_getres(CLOCK_MONOTONIC_COARSE, &length);
//     return length.tv_nsec;
// }
import "C"

import (
	"syscall"
	"time"
)

//go:noinline
func work(length time.Duration) {
	for start := time.Now(); time.Since(start) < length; {
	}
}

func main() {
	tick := time.Duration(C.tick_length())
	for before := C.coarse_now(); C.coarse_now() == before; {
	}
	first := time.Now().Add(tick / 8)
	for time.Since(first) < time.Second {
		left := syscall.NsecToTimespec(int64(tick - (time.Since(first)+tick)%tick))
		_ = syscall.Nanosleep(&left, nil)
		work(tick / 2)
	}
}
