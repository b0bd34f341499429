// Goroutines whose stacks grow and shrink, so that each takes memory that others have left at another depth.
package main

import (
	"runtime"
	"sync"
)

//go:noinline
func descend(depth int) int {
	if depth == 0 {
		runtime.Gosched()
		return 0
	}
	return descend(depth-1) + 1
}

//go:noinline
func worker(depth int, descended *sync.WaitGroup, collected <-chan bool) {
	descend(depth)
	descended.Done()
	<-collected
	descend(depth / 2)
}

func main() {
	for wave := 0; wave < 40; wave++ {
		var descended, ended sync.WaitGroup
		collected := make(chan bool)
		for i := 0; i < 1+wave%8; i++ {
			depth := 500 << ((wave + i) % 5)
			descended.Add(1)
			ended.Add(1)
			go func() {
				worker(depth, &descended, collected)
				ended.Done()
			}()
		}
		descended.Wait()
		runtime.GC()
		close(collected)
		ended.Wait()
	}
}
