// Package parallel spreads indexed work over the cores. Each task writes only
// what belongs to its index, so results do not depend on the number of workers.
package parallel

import (
	"cmp"
	"context"
	"runtime"
	"sync"
	"sync/atomic"
)

// Each calls task(i) for every i in [0, n) on up to GOMAXPROCS goroutines.
func Each(n int, task func(i int)) {
	var (
		next    atomic.Int64
		helpers sync.WaitGroup
	)
	work := func() {
		for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
			task(i)
		}
	}
	for range min(n, runtime.GOMAXPROCS(0)) - 1 {
		helpers.Go(work)
	}
	work()
	helpers.Wait()
}

// Try is [Each] for tasks that can fail. It starts no task after a failure or
// once ctx is done, and returns the error of the lowest failing index.
func Try(ctx context.Context, n int, task func(i int) error) error {
	errs := make([]error, n)
	var failed atomic.Bool
	Each(n, func(i int) {
		if failed.Load() {
			return
		}
		if errs[i] = ctx.Err(); errs[i] == nil {
			errs[i] = task(i)
		}
		if errs[i] != nil {
			failed.Store(true)
		}
	})
	return cmp.Or(errs...)
}

// Chunks calls task on consecutive ranges [from, to) of at most size indices
// that cover [0, n).
func Chunks(n, size int, task func(from, to int)) {
	Each((n+size-1)/size, func(i int) { task(i*size, min(n, (i+1)*size)) })
}
