package campaign

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/emucal/emucal/simulator"
	"github.com/emucal/emucal/simulator/internal/process"
)

// goodLogBytes is how much is kept of what a good run printed last.
const goodLogBytes = 400

// runner turns runs into records, on this machine or in a cluster's task.
type runner struct {
	simulator.Simulator
	config   simulator.Config
	setup    simulator.Setup
	identity simulator.Identity
}

func openRunner(ctx context.Context, config simulator.Config, setup simulator.Setup, identity simulator.Identity) (*runner, error) {
	opened, err := simulator.Open(ctx, config, setup)
	if err != nil {
		return nil, err
	}
	return &runner{Simulator: opened, config: config, setup: setup, identity: identity}, nil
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
	if err := r.identity.Verify(); err != nil {
		return nil, err
	}
	start := time.Now()
	output, err := r.Run(ctx, job.Point, job.Seed)
	result := &record{run: job, Log: output.Log, Seconds: time.Since(start).Seconds(), Ended: time.Now().UnixNano()}
	failure, failed := errors.AsType[*simulator.Failure](err)
	switch {
	case err == nil:
		result.Values, result.Errors = output.Values, output.Errors
	case interrupted(ctx, failed && failure.Killed):
		return nil, fmt.Errorf("the run was interrupted: %w%s", context.Cause(ctx), process.Printed(output.Log))
	case failed:
		result.Failure = failure.Reason
	default:
		return nil, err
	}
	result.layout = newLayout(r.identity.Name, r.setup.Parameters, output.Names)
	return result, nil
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
