package campaign

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/simulator"
	"github.com/emucal/emucal/simulator/internal/journal"
	"github.com/emucal/emucal/simulator/internal/slurm"
)

const (
	// firstAttempts is how often a session's first job is offered to a cluster that
	// is busy or full. An account that may submit nothing looks the same. Once the
	// cluster has taken a job, it is waited for.
	firstAttempts = 6
	// ceilingLife is how long a limit on queued tasks is kept to. Other jobs count
	// against it too, so the room changes.
	ceilingLife = 10 * time.Minute
)

// admission is what a session knows of the cluster's readiness to take jobs.
type admission struct {
	accepted  bool      // it has taken one
	setbacks  int       // the submissions that were put off
	notBefore time.Time // of the next submission
	inDoubt   *array    // sbatch failed, but the job may yet appear in the queue

	ceiling      int // on queued tasks, as found from refusals
	ceilingUntil time.Time
}

// resolveDoubt ends the wait for a job that has appeared, or has had its time. In
// the second case settling removes its folder, without which it can make no run.
func (c *cluster) resolveDoubt(queue slurm.Queue, asked time.Time) {
	c.accepted = c.accepted || len(queue) > 0
	switch a := c.inDoubt; {
	case a == nil:
	case queue[a.Name] != nil:
		c.announce(a)
		c.inDoubt, c.notBefore = nil, time.Time{}
	case asked.After(c.notBefore):
		c.inDoubt = nil
	}
}

func (c *cluster) announce(a *array) {
	c.Log.Info(fmt.Sprintf("submitted the job %s, an array of %d", a.Name, len(a.Tasks)))
	c.accepted, a.progress.Submitted = true, true
}

// submit queues the runs that have neither ended nor a task, as far as there is room.
func (c *cluster) submit(ctx context.Context) error {
	if c.inDoubt != nil || time.Now().Before(c.notBefore) {
		return nil
	}
	flying, queuedTasks := c.inFlight()
	var waiting []queued
	for i, job := range c.pending {
		if !c.ended[i] && !flying[job.Key] {
			waiting = append(waiting, queued{run: job, Losses: c.losses[job.Key]})
		}
	}
	tasks := slices.Collect(slices.Chunk(waiting, max(1, c.settings.RunsPerTask)))
	for len(tasks) > 0 {
		// At MaxJobCount sbatch blocks, for every user of the cluster.
		allowed := cmp.Or(c.settings.MaxQueued, max(1, c.limits.Jobs/2))
		if time.Now().Before(c.ceilingUntil) {
			allowed = c.ceiling
		}
		size := min(len(tasks), c.limits.ArrayTasks, allowed-queuedTasks)
		if size < min(len(tasks), c.limits.ArrayTasks, max(1, allowed/10)) {
			return nil // not worth an array yet
		}
		switch err := c.submitArray(ctx, tasks[:size]); {
		case err == nil:
			tasks, queuedTasks = tasks[size:], queuedTasks+size
		case errors.Is(err, slurm.ErrQueueFull) && queuedTasks+size > 1:
			c.ceiling, c.ceilingUntil = max(1, queuedTasks+size/2), time.Now().Add(ceilingLife)
			c.warnOnce(fmt.Sprintf("the site refuses %d queued tasks, so at most %d are kept queued", queuedTasks+size, c.ceiling))
		case errors.Is(err, slurm.ErrQueueFull), errors.Is(err, slurm.ErrBusy):
			if c.setbacks++; !c.accepted && c.setbacks >= firstAttempts {
				return fmt.Errorf("no job was taken in %d attempts: %w", c.setbacks, err)
			}
			c.notBefore = time.Now().Add(c.limits.Message)
			c.warnOnce(fmt.Sprintf("waiting for Slurm to take the job: %v", err))
			return nil
		case len(c.arrays) == 0 && c.left == len(c.pending):
			return fault.Setting("executor.slurm", "%v", err)
		default:
			return err
		}
	}
	return nil
}

// submitArray writes an array's folder before it calls sbatch, so that whenever
// emucal dies, the next one knows which name to look for in the queue.
func (c *cluster) submitArray(ctx context.Context, tasks [][]queued) error {
	a := &array{Campaign: c.Name, Config: c.Config, Setup: c.Setup, Identity: c.identity, Tasks: tasks}
	if err := a.create(c.Dir, c.settings.Setup); err != nil {
		return err
	}
	refusal := slurm.Submit(ctx, slurm.Array{
		Name: a.Name, Tasks: len(tasks), Script: a.path(scriptFile), Dir: c.Setup.Dir, LogDir: a.dir, Flags: sbatchFlags(c.settings),
	})
	if errors.Is(refusal, slurm.ErrBusy) {
		c.arrays, c.inDoubt = append(c.arrays, a), a
		return refusal
	} else if refusal != nil {
		// A site's wrapper of sbatch may fail after the job was taken.
		if queue, err := query(ctx, []*array{a}); err != nil {
			return refusal
		} else if queue[a.Name] == nil {
			return errors.Join(refusal, os.RemoveAll(a.dir))
		}
	}
	c.announce(a)
	c.arrays = append(c.arrays, a)
	return journal.Save(a.path(progressFile), a.progress)
}

func sbatchFlags(s simulator.Slurm) []string {
	var flags []string
	for _, option := range [][2]string{{"partition", s.Partition}, {"account", s.Account}, {"time", s.Time}, {"mem", s.Memory}} {
		if option[1] != "" {
			flags = append(flags, "--"+option[0]+"="+option[1])
		}
	}
	if s.CPUs > 0 {
		flags = append(flags, "--cpus-per-task="+strconv.Itoa(s.CPUs))
	}
	return append(flags, s.Flags...)
}
