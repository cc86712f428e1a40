package campaign

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/emucal/emucal/simulator"
	"github.com/emucal/emucal/simulator/internal/journal"
	"github.com/emucal/emucal/simulator/internal/process"
	"github.com/emucal/emucal/simulator/internal/slurm"
)

const (
	// spareAttempts is how often a run is submitted again, beyond its retries, when
	// it is the cluster that lost it.
	spareAttempts = 3
	// fileLag is how long a network file system may hide what a node has written.
	fileLag = 90 * time.Second
	// edited is the state of a task that found the simulator's files changed.
	edited slurm.State = "FAILED on an edited simulator"
)

// settle moves the results of an array's ended tasks into the campaign's journal,
// and only then removes the tasks' files.
func (c *cluster) settle(a *array, queue slurm.Queue) error {
	a.progress.Submitted = a.progress.Submitted || queue[a.Name] != nil
	_, _ = os.ReadDir(a.dir) // makes an NFS client forget which files were absent
	var ended []int
	for _, task := range a.unsettled() {
		state := queue.State(a.Name, task)
		if state.Live() {
			continue
		}
		settled, err := c.settleTask(a, task, state)
		if err != nil {
			return err
		}
		if settled {
			a.progress.Settled[task], ended = true, append(ended, task)
		}
	}
	if len(ended) == 0 && len(a.unsettled()) > 0 {
		return nil
	}
	if err := c.ledger.sync(); err != nil {
		return err
	}
	if err := journal.Save(a.path(progressFile), a.progress); err != nil {
		return err
	}
	if len(a.unsettled()) == 0 {
		return os.RemoveAll(a.dir)
	}
	for _, task := range ended {
		_, _ = os.Remove(a.journal(task)), os.Remove(a.log(task)) // or else they go with the folder
	}
	return nil
}

// settleTask reports false if the task's results may yet come into view.
func (c *cluster) settleTask(a *array, task int, state slurm.State) (bool, error) {
	results, err := a.results(task)
	if err != nil {
		return false, err
	}
	unfinished := slices.DeleteFunc(slices.Clone(a.Tasks[task]), func(job queued) bool { return results[job.Key] != nil })
	if len(unfinished) > 0 && state == slurm.Completed && c.mayStillAppear(a.journal(task)) {
		return false, nil
	}
	for _, job := range a.Tasks[task] {
		// One that was taken in when the session began may be pending as a retry.
		if r, known := results[job.Key], c.ledger.records[job.Key]; r != nil && (known == nil || known.Ended != r.Ended) {
			if err := c.finish(r); err != nil {
				return false, err
			}
		}
	}
	if len(unfinished) == 0 || a.cancelled || !a.progress.Submitted {
		return true, nil
	}
	log := process.ReadLog(a.log(task))
	if strings.Contains(log, simulator.ErrChanged.Error()) {
		state = edited
	} else if state == slurm.Unknown && strings.Contains(log, "DUE TO TIME LIMIT") {
		state = slurm.Timeout
	}
	switch {
	case state == slurm.Cancelled || !exists(a.journal(task)):
		// What stopped one run stopped them all.
	case len(unfinished) == len(a.Tasks[task]):
		unfinished = unfinished[:1] // the others never had their turn
	default:
		unfinished = nil // the run in progress had only part of the task's time
	}
	for _, job := range unfinished {
		if err := c.blame(a, job, state, log); err != nil {
			return false, err
		}
	}
	return true, nil
}

func (c *cluster) mayStillAppear(path string) bool {
	if c.missing[path].IsZero() {
		c.missing[path] = time.Now()
	}
	return time.Since(c.missing[path]) < fileLag
}

// blame counts a task's end against a run, which fails once it is out of attempts.
func (c *cluster) blame(a *array, job queued, state slurm.State, log string) error {
	attempts := 1 + a.Config.Retries
	if slices.Contains([]slurm.State{edited, slurm.Unknown, slurm.Preempted, slurm.NodeFail, slurm.BootFail}, state) {
		attempts += spareAttempts
	}
	if c.losses[job.Key] = job.Losses + 1; c.losses[job.Key] < attempts {
		return nil
	}
	reason := fmt.Sprintf("its Slurm task ended as %s, without a result", state)
	if state == slurm.Unknown {
		reason = "its Slurm task vanished without a result"
	}
	return c.finish(&record{
		run: job.run, Failure: reason, Log: log, Ended: time.Now().UnixNano(),
		layout: newLayout(a.Identity, a.Setup.Parameters, nil),
	})
}
