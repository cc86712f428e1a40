package sampler

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/emucal/emucal/internal/parallel"
	"github.com/emucal/emucal/internal/rng"
)

// An algorithm is the state of a method. Its exported fields are all that a
// checkpoint keeps, and are zero before the first round.
type algorithm interface {
	// advance does one short round of work. It returns a result when the run is
	// over, which it must be soon after the budget is spent.
	advance(r *run) (*Result, error)
}

// run is what all methods share: the settings, one worker per population, and
// the count of rounds, from which every random stream is derived.
type run struct {
	Options
	*problem
	runState
	seed    uint64
	workers []*worker
}

// runState is the part of a run that changes.
type runState struct {
	Round    int
	Progress Progress
}

// Run samples the target until every parameter has the asked effective sample
// size and an R-hat below [MaxRhat], or until the budget is spent. The result
// depends only on the target, the options and the seed.
func Run(ctx context.Context, t Target, o Options, seed uint64, hooks Hooks) (*Result, error) {
	r, err := newRun(t, o, seed)
	if err != nil {
		return nil, err
	}
	return r.loop(ctx, methods[slices.Index(Methods(), r.Method)].start, hooks)
}

func newRun(t Target, o Options, seed uint64) (*run, error) {
	r := &run{Options: o.withDefaults(), problem: newProblem(t), seed: seed}
	if err := o.Check(r.dim); err != nil {
		return nil, err
	}
	r.Progress = Progress{Phase: "warm-up", TargetESS: r.ESS}
	for range r.Populations {
		r.workers = append(r.workers, newWorker(r.problem))
	}
	return r, nil
}

func (r *run) loop(ctx context.Context, start func() algorithm, hooks Hooks) (*Result, error) {
	const checkpointInterval = 30 * time.Second
	state := r.restore(hooks.Resume, start)
	for saved := time.Now(); ; {
		cancelled := ctx.Err()
		if hooks.Save != nil && (cancelled != nil || time.Since(saved) > checkpointInterval) {
			if err := r.save(state, hooks.Save); err != nil {
				return nil, errors.Join(cancelled, fmt.Errorf("saving the sampler's state: %w", err))
			}
			saved = time.Now()
		}
		if cancelled != nil {
			return nil, cancelled
		}
		r.beginRound()
		result, err := state.advance(r)
		r.countEvaluations()
		if err = r.failure(err); err != nil {
			return nil, err
		}
		if hooks.Progress != nil {
			hooks.Progress(r.Progress)
		}
		if result != nil {
			result.Method, result.Evaluations = r.Method, r.Progress.Evaluations
			if result.unresolved {
				result.Evidence = nil
			}
			return result, nil
		}
	}
}

func (r *run) beginRound() {
	r.Round++
	for i, w := range r.workers {
		w.rand, w.schedule = rng.New(r.seed, "population", r.Round, i), rng.New(r.seed, "schedule", r.Round)
	}
}

// failure returns a worker's error, which is the cause of any other, or else err.
func (r *run) failure(err error) error {
	for _, w := range r.workers {
		if w.err != nil {
			return w.err
		}
	}
	return err
}

// each runs the task for every population, in parallel.
func (r *run) each(task func(i int, w *worker)) {
	parallel.Each(len(r.workers), func(i int) { task(i, r.workers[i]) })
	r.countEvaluations()
}

func (r *run) countEvaluations() {
	for _, w := range r.workers {
		r.Progress.Evaluations, w.counts = r.Progress.Evaluations.plus(w.counts), Evaluations{}
	}
}

func (r *run) cost() int64       { return r.Progress.Evaluations.cost() }
func (r *run) budgetSpent() bool { return r.cost() >= r.Budget }
