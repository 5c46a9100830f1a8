// Works for 0.3 s of CPU time, and then makes a raw exec of its arguments.
package main

import "C"

import (
	"os"
	"syscall"
)

var sink uint64

func main() {
	for usage := (syscall.Rusage{}); usage.Utime.Nano() < 300e6; syscall.Getrusage(syscall.RUSAGE_SELF, &usage) {
		for i := uint64(0); i < 1e6; i++ {
			sink = sink*31 + i
		}
	}
	panic(syscall.Exec(os.Args[1], os.Args[1:], os.Environ()))
}
