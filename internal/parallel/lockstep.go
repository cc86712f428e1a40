package parallel

import (
	"cmp"
	"context"
	"iter"
	"runtime"
	"slices"
	"sync/atomic"
)

// LockStep is [Try] for tasks that call a function which is cheaper in batches. Each
// core runs up to width tasks as coroutines. When all of them are waiting in ask, it
// calls answer once with their requests. No answer may depend on the rest of its batch.
func LockStep[R any](ctx context.Context, n, width int, answer func([]R), task func(i int, ask func(R)) error) error {
	var (
		next   atomic.Int64
		failed atomic.Bool
	)
	errs, cores := make([]error, n), min(n, runtime.GOMAXPROCS(0))
	Each(cores, func(int) {
		var waiting []func() (R, bool)
		var requests []R
		resume := func(coroutine func() (R, bool)) {
			if request, more := coroutine(); more {
				waiting, requests = append(waiting, coroutine), append(requests, request)
			}
		}
		for {
			for len(waiting) < min(width, (n+cores-1)/cores) && !failed.Load() {
				i := int(next.Add(1)) - 1
				if i >= n {
					break
				}
				coroutine, _ := iter.Pull(func(yield func(R) bool) { // it is always run to its end
					if errs[i] = ctx.Err(); errs[i] == nil {
						errs[i] = task(i, func(request R) { yield(request) })
					}
					if errs[i] != nil {
						failed.Store(true)
					}
				})
				resume(coroutine)
			}
			if len(waiting) == 0 {
				return
			}
			answer(requests)
			answered := slices.Clone(waiting)
			waiting, requests = waiting[:0], requests[:0]
			for _, coroutine := range answered {
				resume(coroutine)
			}
		}
	})
	return cmp.Or(errs...)
}
