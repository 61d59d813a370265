// Calls a function that has no frame, for ever, from a goroutine on the first thread.
package main

import "runtime"

var sink int

func init() { runtime.LockOSThread() }

//go:noinline
func leaf(n int) {
	for i := 0; i < n; i++ {
		sink += i
	}
}

//go:noinline
func middle() {
	for i := 0; i < 100; i++ {
		leaf(1000)
	}
}

func main() {
	for {
		middle()
	}
}
