// Writes Go's own profiles of its CPU time and its heap.
package main

import (
	"os"
	"runtime"
	"runtime/pprof"
)

var kept [][]byte

func mix(value uint64) uint64 { return value*6364136223846793005 + 1 }

//go:noinline
func work(value uint64) uint64 {
	for i := 0; i < 200_000_000; i++ {
		value = mix(value)
	}
	kept = append(kept, make([]byte, 8<<20))
	return value
}

func main() {
	cpu, _ := os.Create("cpu.pprof")
	heap, _ := os.Create("heap.pprof")
	pprof.StartCPUProfile(cpu)
	work(1)
	pprof.StopCPUProfile()
	runtime.GC()
	pprof.WriteHeapProfile(heap)
}
