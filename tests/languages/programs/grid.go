// Works for a while in a method, through an inlined call, on a goroutine.
package main

type grid struct{ state uint64 }

func mix(value uint64) uint64 { return (value ^ value>>7) * 6364136223846793005 }

//go:noinline
func (g *grid) step() {
	for i := 0; i < 200000000; i++ {
		g.state = mix(g.state)
	}
}

//go:noinline
func cold(done chan bool) {
	(&grid{1}).step()
	done <- true
}

func main() {
	done := make(chan bool)
	go cold(done)
	<-done
}
