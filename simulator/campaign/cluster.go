package campaign

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/simulator"
	"github.com/emucal/emucal/simulator/internal/slurm"
)

// The queue is polled at a twentieth of the campaign's age, within these bounds:
// short campaigns end promptly, and long ones spare the controller.
const (
	fastestPoll = 250 * time.Millisecond
	slowestPoll = time.Minute
)

// ErrCancelled is returned by a campaign whose jobs [Cancel] has ended.
var ErrCancelled = errors.New("the jobs were cancelled; the finished runs are kept, and running again makes the rest")

// cluster follows a session's runs through Slurm. The result files are the truth:
// the queue says only whether more may come.
type cluster struct {
	*session
	settings  simulator.Slurm
	limits    slurm.Limits
	wanted    map[string]bool // the plan's keys
	losses    map[string]int
	missing   map[string]time.Time // since when a task's journal has been awaited
	reachable bool
	said      map[string]bool // the warnings that were given
	admission
}

func (s *session) runOnSlurm(ctx context.Context) error {
	if len(s.pending) == 0 && len(s.arrays) == 0 {
		return nil
	}
	c := &cluster{
		session: s, settings: *s.Executor.Slurm, reachable: true,
		wanted: s.plan.wanted(), losses: map[string]int{}, missing: map[string]time.Time{}, said: map[string]bool{},
	}
	if err := c.preflight(ctx); err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	if err := s.begin(); err != nil {
		return err
	}
	for start := time.Now(); ctx.Err() == nil; {
		if done, err := c.advance(ctx); ctx.Err() == nil && (done || err != nil) {
			return err
		}
		pause(ctx, min(max(time.Since(start)/20, fastestPoll), slowestPoll))
	}
	s.Log.Warn("the jobs go on: `emucal run` attaches to them again, and `emucal cancel` ends them")
	return context.Cause(ctx)
}

func (c *cluster) preflight(ctx context.Context) (err error) {
	if c.Setup.Emucal == "" {
		return errors.New("a campaign on Slurm needs the path of the emucal program, its worker")
	}
	if c.limits, err = readLimits(ctx); err != nil {
		return err
	}
	if flying, tasks := c.inFlight(); len(flying) > 0 {
		c.Log.Info(fmt.Sprintf("attaching to %d runs that were submitted earlier", len(flying)))
	} else if tasks > 0 {
		c.Log.Warn(fmt.Sprintf("%d tasks submitted earlier are for runs that are no longer wanted; `emucal cancel` ends them", tasks))
	}
	return nil
}

func readLimits(ctx context.Context) (slurm.Limits, error) {
	limits, err := slurm.ReadLimits(ctx)
	if err != nil {
		return limits, fault.Setting("executor.slurm", "cannot use Slurm: %v", err).WithFix("Without `executor`, the runs happen on this machine.")
	}
	return limits, nil
}

// advance accounts for the tasks that have ended, and submits what is left.
func (c *cluster) advance(ctx context.Context) (done bool, err error) {
	asked := time.Now()
	queue, err := query(ctx, c.arrays)
	if err != nil {
		// A controller that does not answer says nothing about the jobs.
		if c.reachable && ctx.Err() == nil {
			c.Log.Warn(fmt.Sprintf("waiting for Slurm to answer: %v", err))
		}
		c.reachable = false
		return false, nil
	}
	c.reachable = true
	for _, obstacle := range queue.Obstacles() {
		c.warnOnce(obstacle)
	}
	c.resolveDoubt(queue, asked)
	if err := c.identity.Verify(); err != nil {
		return true, err
	}
	if slices.ContainsFunc(c.arrays, func(a *array) bool { return !a.cancelled && exists(a.path(cancelledFile)) }) {
		return true, cmp.Or(c.cancelAll(ctx, false), ErrCancelled)
	}
	for _, a := range c.arrays {
		if a == c.inDoubt {
			continue
		}
		if err := c.settle(a, queue); err != nil {
			return true, err
		}
	}
	c.arrays = slices.DeleteFunc(c.arrays, func(a *array) bool { return len(a.unsettled()) == 0 })
	if c.stopped() {
		err = c.cancelAll(ctx, true)
	} else {
		err = c.submit(ctx)
	}
	flying, _ := c.inFlight()
	return len(flying) == 0 && (c.left == 0 || c.stopped()), err
}

func (c *cluster) warnOnce(text string) {
	if !c.said[text] {
		c.said[text] = true
		c.Log.Warn(text)
	}
}

func (c *cluster) cancelAll(ctx context.Context, onlyPending bool) (err error) {
	for _, a := range c.arrays {
		if !a.cancelled {
			err = errors.Join(err, a.cancel(ctx, onlyPending))
		}
	}
	return err
}

// inFlight returns the plan's runs that are in unsettled tasks, and the number of
// all such tasks.
func (c *cluster) inFlight() (keys map[string]bool, tasks int) {
	keys = map[string]bool{}
	for _, a := range c.arrays {
		for _, task := range a.unsettled() {
			tasks++
			for _, job := range a.Tasks[task] {
				if c.wanted[job.Key] {
					keys[job.Key] = true
				}
			}
		}
	}
	return keys, tasks
}
