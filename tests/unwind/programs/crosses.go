// Leaves its goroutine's stack in each of three ways: for C, for the vDSO, and for the allocator.
package main

/*
static long spin(long rounds) {
	volatile long sum = 0;
	while (rounds--)
		sum += rounds;
	return sum;
}
*/
import "C"

import (
	"syscall"
	"time"
)

var kept []byte

//go:noinline
func callsC() { C.spin(100000) }

//go:noinline
func readsClock() {
	for i := 0; i < 1000; i++ {
		time.Now()
	}
}

//go:noinline
func allocates() {
	for i := 0; i < 100; i++ {
		kept = make([]byte, 40000)
	}
}

func userTime() int64 {
	var usage syscall.Rusage
	if syscall.Getrusage(syscall.RUSAGE_SELF, &usage) != nil {
		panic("getrusage")
	}
	return usage.Utime.Nano()
}

func main() {
	for _, job := range []func(){callsC, readsClock, allocates} {
		for end := userTime() + 400e6; userTime() < end; {
			job()
		}
	}
}
