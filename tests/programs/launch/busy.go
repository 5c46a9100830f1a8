// Computes in Go and in C, on goroutines that the runtime preempts with signals, and recovers from a fault.
package main

// #include "common.h"
import "C"

import (
	"fmt"
	"os"
	"runtime"
)

//go:noinline
func crunch(x uint64) uint64 {
	for i := 0; i < 200_000_000; i++ {
		x = x*6364136223846793005 + x>>29
	}
	return x
}

func fault(nowhere *int) {
	defer func() { fmt.Println(recover()) }()
	*nowhere = 1
}

func main() {
	results := make(chan uint64)
	go func() { results <- crunch(1) }()
	go func() {
		C.hot_spot(0.3)
		results <- 0
	}()
	runtime.GC()
	fault(nil)
	fmt.Println(<-results + <-results)
	os.Exit(3)
}
