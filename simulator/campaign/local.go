package campaign

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// runLocally makes the pending runs on this machine. Whatever stops it, short of
// ctx, the runs in flight are left to finish and are kept.
func (s *session) runLocally(ctx context.Context) (err error) {
	if len(s.pending) == 0 {
		return nil
	}
	if len(s.arrays) > 0 {
		s.Log.Warn(fmt.Sprintf("%d job arrays were submitted from this folder; `emucal cancel` ends any that are still queued", len(s.arrays)))
	}
	runner, err := openRunner(ctx, s.Config, s.Setup, s.identity)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(cmp.Or(err, runner.flush(s.finish)), runner.Close()) }()
	if err := s.begin(); err != nil {
		return err
	}
	var next atomic.Int64
	workers, starting := errgroup.WithContext(ctx)
	for range min(s.Jobs, len(s.pending)) {
		workers.Go(func() error {
			for !s.stopped() {
				i := int(next.Add(1)) - 1
				if i >= len(s.pending) {
					break
				}
				if starting.Err() != nil {
					return context.Cause(starting)
				}
				if err := runner.make(ctx, s.pending[i], s.finish); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return workers.Wait()
}
