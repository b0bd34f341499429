// Goroutines that are preempted, change threads, and outgrow their stacks.
package main

import (
	"fmt"
	"runtime"
	"sync"
)

var collected = make(chan bool)

//go:noinline
func spin(rounds int) (sum int) {
	for i := 0; i < rounds; i++ {
		sum += i ^ sum>>3
	}
	return
}

//go:noinline
func descend(depth int, results chan<- int) int {
	if depth == 0 {
		results <- spin(5_000_000)
		return 0
	}
	return descend(depth-1, results) + 1
}

//go:noinline
func afterShrinking() int {
	return spin(1000)
}

//go:noinline
func worker(results chan<- int) {
	for round := 1; round <= 5; round++ {
		descend(round*1000, results)
	}
	// The collector shrinks the stack while it waits here.
	<-collected
	afterShrinking()
}

func main() {
	var workers sync.WaitGroup
	results := make(chan int)
	for i := 0; i < 8; i++ {
		workers.Add(1)
		go func() {
			defer workers.Done()
			worker(results)
		}()
	}
	sum := 0
	for i := 0; i < 8*5; i++ {
		sum += <-results
	}
	runtime.GC()
	runtime.GC()
	close(collected)
	workers.Wait()
	fmt.Println(sum)
}
