// Package parallel spreads indexed work over the cores. Each task writes only
// what belongs to its index, so results do not depend on the number of workers.
package parallel

import (
	"cmp"
	"context"
	"runtime"
	"runtime/trace"
	"sync"
	"sync/atomic"
)

// helping counts the goroutines that work for callers of this package.
var helping atomic.Int64

// Each calls task(i) for every i in [0, n) on up to GOMAXPROCS goroutines.
func Each(n int, task func(i int)) { share(n, runtime.GOMAXPROCS(0)-1, task) }

// Spare is [Each] on the cores that are idle. It is for short tasks within those of another call.
func Spare(n int, task func(i int)) { share(n, idle(), task) }

func idle() int { return runtime.GOMAXPROCS(0) - 1 - int(helping.Load()) }

// CallRegion marks a parallel call in an execution trace. The regions within it are its tasks.
const CallRegion = "parallel"

// share runs the tasks on the calling goroutine and at most so many others.
func share(n, others int, task func(i int)) {
	var (
		next    atomic.Int64
		helpers sync.WaitGroup
	)
	work := func() {
		for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
			region := trace.StartRegion(context.Background(), "task")
			task(i)
			region.End()
		}
	}
	defer trace.StartRegion(context.Background(), CallRegion).End()
	for range min(n-1, others) {
		helping.Add(1)
		helpers.Go(func() {
			defer helping.Add(-1)
			work()
		})
	}
	work()
	helping.Add(-1) // this core is idle while it waits
	helpers.Wait()
	helping.Add(1)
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

// Batches is [Chunks] for work that gains from large ranges, and whose results do not depend
// on them. They are multiples of the unit, as large as leaves one for each idle core, up to most.
func Batches(n, unit, most int, task func(from, to int)) {
	cores := max(idle()+1, 1)
	size := min((n+cores*unit-1)/(cores*unit)*unit, most)
	Spare((n+size-1)/max(size, 1), func(i int) { task(i*size, min(n, (i+1)*size)) })
}

// Chunks calls task on consecutive ranges [from, to) of at most size indices
// that cover [0, n).
func Chunks(n, size int, task func(from, to int)) {
	Each((n+size-1)/size, func(i int) { task(i*size, min(n, (i+1)*size)) })
}
