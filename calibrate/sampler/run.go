package sampler

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/emucal/emucal/internal/parallel"
	"github.com/emucal/emucal/internal/rng"
)

const checkpointInterval = 30 * time.Second

// An algorithm is the state of a method. Its exported fields are all that a
// checkpoint keeps, and are zero before the first round.
type algorithm interface {
	// advance does one short round of work. It returns a result when the run is
	// over, which it must be soon after r.spent().
	advance(r *run) (*Result, error)
}

// run is what all methods share: the settings, one worker per population, and
// the count of rounds from which every random stream is derived.
type run struct {
	Options
	*problem
	ledger
	seed    uint64
	workers []*worker
}

// ledger is the part of a run that changes.
type ledger struct {
	Round    int
	Progress Progress
}

// Run samples the target until every parameter has the asked effective sample
// size and an R-hat below [MaxRhat], or until the budget is spent. The result
// depends only on the target, the options and the seed.
func Run(ctx context.Context, t Target, o Options, seed uint64, hooks Hooks) (*Result, error) {
	p := newProblem(t)
	if err := o.Check(p.dim); err != nil {
		return nil, err
	}
	p.emulated = p.offersStandIn()
	r := newRun(p, o, seed)
	return r.drive(ctx, lookup(r.Method).start, hooks)
}

func newRun(p *problem, o Options, seed uint64) *run {
	r := &run{Options: o.withDefaults(), problem: p, seed: seed}
	r.Progress = Progress{Phase: "warm-up", TargetESS: r.ESS}
	for range r.Populations {
		r.workers = append(r.workers, &worker{problem: p})
	}
	return r
}

func (r *run) drive(ctx context.Context, start func() algorithm, hooks Hooks) (*Result, error) {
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
		result, err := r.round(state)
		if err != nil {
			return nil, err
		}
		if hooks.Progress != nil {
			hooks.Progress(r.Progress)
		}
		if result != nil {
			result.Method, result.Evaluations = r.Method, r.Progress.Evaluations
			return result, nil
		}
	}
}

func (r *run) round(state algorithm) (*Result, error) {
	r.reseed()
	result, err := state.advance(r)
	r.count()
	return result, r.failure(err)
}

// reseed begins a round.
func (r *run) reseed() {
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
	r.count()
}

// count collects the workers' counts of evaluations.
func (r *run) count() {
	total := &r.Progress.Evaluations
	for _, w := range r.workers {
		total.Exact += w.counts.Exact
		total.Gradient += w.counts.Gradient
		total.Approximate += w.counts.Approximate
		w.counts = Evaluations{}
	}
}

func (r *run) cost() int64 { return r.Progress.Evaluations.cost() }
func (r *run) spent() bool { return r.cost() >= r.Budget }

// judge diagnoses every parameter, and says whether the result will do.
func (r *run) judge(result *Result) *Result {
	rows, _ := result.Draws.Dims()
	layout := result.layout(rows)
	result.Diagnostics = make([]Diagnostics, r.dim)
	parallel.Each(r.dim, func(j int) {
		column := make([]float64, rows)
		for i := range column {
			column[i] = result.Draws.At(i, j)
		}
		result.Diagnostics[j] = layout.diagnose(column)
	})
	return r.verdict(result)
}

// verdict says whether a diagnosed result will do.
func (r *run) verdict(result *Result) *Result {
	ess, rhat := math.Inf(1), 0.0
	for _, d := range result.Diagnostics {
		ess, rhat = min(ess, d.ESS), max(rhat, d.Rhat)
	}
	r.Progress.Phase, r.Progress.ESS, r.Progress.Rhat = "sampling", ess, rhat
	result.Converged = ess >= float64(r.ESS) && rhat < r.maxRhat()
	if result.Converged {
		result.Stop = fmt.Sprintf("every parameter reached ESS %d with R-hat below %g", r.ESS, r.maxRhat())
	} else {
		result.Stop = r.ranOut(fmt.Sprintf("at ESS %.0f of %d and R-hat %.3f", ess, r.ESS, rhat))
	}
	return result
}

func (r *run) ranOut(when string) string {
	return fmt.Sprintf("the budget of %d evaluations ran out %s", r.Budget, when)
}

// growth predicts by what factor the draws must grow before the next check can
// pass. Checks cost a sort per parameter, so they are few.
func (r *run) growth() float64 {
	const margin, least, most = 1.03, 1.1, 6
	// A prediction from far off is stopped short of, and made again.
	const farOff, shortOf = 2, 0.8
	factor := margin * float64(r.ESS) / max(r.Progress.ESS, 1)
	if factor > farOff {
		factor *= shortOf
	}
	return min(max(factor, least), most)
}

// unfinished is the result of a run whose budget ended before it had any draws:
// the points where its populations stood.
func (r *run) unfinished(populations [][]*point) *Result {
	if r.failure(nil) != nil {
		return nil
	}
	chains := make([]trace, len(populations))
	for i, points := range populations {
		chains[i].add(points)
	}
	result := r.judge(collect(chains, len(populations[0])))
	result.Stop = r.ranOut("during warm-up, so the draws are not from the posterior")
	return result
}
