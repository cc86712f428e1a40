package campaign

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/emucal/emucal/simulator"
	"github.com/emucal/emucal/simulator/internal/listing"
	"github.com/emucal/emucal/simulator/internal/process"
)

// goodLogBytes is how much is kept of what a good run printed last.
const goodLogBytes = 400

// secondsPerFile is how much simulator time pays for a look at one file, which takes
// a twentieth of that. Runs that are too short to pay for all the files share a look.
const secondsPerFile = 40e-6

// runner turns runs into records, on this machine or in a cluster's task.
type runner struct {
	simulator.Simulator
	config   simulator.Config
	setup    simulator.Setup
	identity identity
	// continued gets SIGCONT in a Slurm task, and is nil elsewhere.
	continued chan os.Signal

	mu      sync.Mutex
	watcher *listing.Watcher
	held    []*record // until the next look
	seconds float64   // that they took
}

func openRunner(ctx context.Context, config simulator.Config, setup simulator.Setup, id identity) (*runner, error) {
	r := &runner{config: config, setup: setup, identity: id, watcher: id.watch(setup.Dir)} // before anything is loaded
	err := id.Verify()
	if err == nil {
		r.Simulator, err = simulator.Open(ctx, config, setup)
	}
	return r, err
}

// make makes a run, and hands it to store once the simulator's files have been looked at.
func (r *runner) make(ctx context.Context, job run, store func(*record) error) error {
	result, err := r.complete(ctx, job)
	if err != nil {
		return err
	}
	r.mu.Lock()
	r.held, r.seconds = append(r.held, result), r.seconds+result.Seconds
	due := r.seconds >= secondsPerFile*float64(len(r.identity.Files))
	r.mu.Unlock()
	if due {
		return r.flush(store)
	}
	return nil
}

// flush looks at the files, and stores the runs that have waited for that.
func (r *runner) flush(store func(*record) error) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	held := r.held
	if r.held, r.seconds = nil, 0; len(held) > 0 {
		r.watcher.Look()
	}
	for _, result := range held {
		result.Changes = r.watcher.Changes(time.Unix(0, result.began()))
		if err := store(result); err != nil {
			return err
		}
	}
	return nil
}

// complete makes a run, as often as the retries allow. It returns an error, and
// no record, when the run was interrupted or could not be made.
func (r *runner) complete(ctx context.Context, job run) (*record, error) {
	for attempt := 0; ; attempt++ {
		result, err := r.attempt(ctx, job)
		if err != nil {
			return nil, err
		}
		if result.defect(r.setup.Needed) == "" {
			result.Log = result.Log[max(0, len(result.Log)-goodLogBytes):]
			return result, nil
		}
		if attempt == r.config.Retries {
			return result, nil
		}
	}
}

func (r *runner) attempt(ctx context.Context, job run) (*record, error) {
	start := time.Now()
	output, err := r.Run(ctx, job.Point, job.Seed)
	result := &record{run: job, Log: output.Log, Seconds: time.Since(start).Seconds(), Ended: time.Now().UnixNano()}
	failure, failed := errors.AsType[*simulator.Failure](err)
	switch {
	case r.taskIsEnding(ctx), err != nil && interrupted(ctx, failed && failure.Killed):
		return nil, fmt.Errorf("the run was interrupted: %w%s", context.Cause(ctx), process.Printed(output.Log))
	case err == nil:
		output = output.Compact(r.setup.Needed)
	case failed:
		result.Failure, output = failure.Reason, simulator.Output{Names: output.Names}
	default:
		return nil, err
	}
	result.set(r.identity, r.setup.Parameters, output)
	return result, nil
}

// taskIsEnding reports whether Slurm began to end the task during a run. It sends SIGCONT to all
// of a task's processes, and then SIGTERM to one after another. So a script may outlive its solver,
// and finish with the solver's partial output. SIGCONT alone only resumes a suspended task.
func (r *runner) taskIsEnding(ctx context.Context) bool {
	const termLag = 2 * time.Second
	select {
	case <-r.continued:
	default:
		return false
	}
	select {
	case <-ctx.Done():
		return true
	case <-time.After(termLag):
		return false
	}
}

// signalLag is how long after its simulator emucal may get a signal that was
// sent to both, as Slurm and a shutdown send it.
const signalLag = 250 * time.Millisecond

// interrupted reports whether a run that ended badly did so because everything
// is being stopped, which is no failure of the run.
func interrupted(ctx context.Context, killed bool) bool {
	if killed {
		pause(ctx, signalLag)
	}
	return ctx.Err() != nil
}

func pause(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}
