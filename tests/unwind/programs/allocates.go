// Spends much of its time on the threads' own stacks: in the allocator and the garbage collector,
// and in growing the stacks of new goroutines.
package main

type tree struct{ left, right *tree }

func grow(depth int) *tree {
	if depth == 0 {
		return nil
	}
	return &tree{grow(depth - 1), grow(depth - 1)}
}

//go:noinline
func descend(depth int) int {
	if depth == 0 {
		return 0
	}
	return descend(depth-1) + 1
}

func main() {
	var kept [8]*tree
	done := make(chan int)
	for round := 0; round < 400; round++ {
		kept[round%len(kept)] = grow(15)
		go func() { done <- descend(1000) }()
		<-done
	}
}
