// Holds more and more memory, and then ends in order, which Go does without libc.
package main

// #include "common.h"
import "C"

import "bytes"

var held [][]byte

func main() {
	for i := 0; i < 80; i++ {
		held = append(held, bytes.Repeat([]byte{1}, 2<<20))
		C.hot_spot(0.01)
	}
}
