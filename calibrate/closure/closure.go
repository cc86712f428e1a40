package closure

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync/atomic"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/calibrate/sampler"
	"github.com/emucal/emucal/internal/parallel"
	"github.com/emucal/emucal/internal/rng"
)

const (
	// trialESS gives a rank to 0.05 or better, which averages out over the trials.
	trialESS = 100
	// trialBudget keeps one hard trial from holding up the rest.
	trialBudget = 1_000_000
)

// Options say how the trials are calibrated.
type Options struct {
	// Sampler is the method under test. Its ESS is replaced by a small one.
	Sampler sampler.Options
	// WithoutEmulatorError takes the emulator for exact in the calibrations, but
	// not in the data. It is a deliberate mistake, which shows the test's power.
	WithoutEmulatorError bool
	Seed                 uint64
	// Progress, if not nil, is told of each finished trial, on any goroutine.
	Progress func(done, total int)
}

// Trials are calibrations to made-up data.
type Trials struct {
	Name       string   `json:"name"`
	HeldOut    bool     `json:"held_out"`
	Parameters []string `json:"-"`
	// Truths and Ranks have a row per trial and a column per parameter. A rank is
	// the share of the posterior below the truth. Both are nil without any trial.
	Truths, Ranks *mat.Dense `json:"-"`
	// Unconverged counts the trials whose budget ran out. They are kept, since
	// leaving out the hard ones would flatter the sampler.
	Unconverged int `json:"unconverged"`
}

// Run calibrates once for each truth, a row of parameter values drawn from the
// prior. The data are measurements of that row's outcome, which belongs to the
// posterior's only term, or of the model's own prediction if outcomes is nil.
// Truths at which the model fails are skipped, as the posterior is zero there.
func Run(ctx context.Context, p *calibrate.Posterior, truths *mat.Dense, outcomes []calibrate.Outcome, o Options) (*Trials, error) {
	if o.Sampler.ESS, o.Sampler.Rough = trialESS, true; cmp.Or(o.Sampler.Method, "auto") == "auto" {
		o.Sampler.Budget = trialBudget
	}
	n, d := truths.Dims()
	working, ranks, converged := p.Working(truths), make([][]float64, n), make([]bool, n)
	var done atomic.Int64
	err := parallel.Try(ctx, n, func(i int) error {
		if o.Progress != nil {
			defer func() { o.Progress(int(done.Add(1)), n) }()
		}
		var own []calibrate.Outcome
		if outcomes != nil {
			own = outcomes[i : i+1]
		}
		trial, err := p.Simulated(truths.RawRowView(i), rng.Seed(o.Seed, "data", i), own...)
		if errors.Is(err, calibrate.ErrNoPrediction) {
			return nil
		}
		if err == nil && o.WithoutEmulatorError {
			trial, err = overconfident(trial)
		}
		if err != nil {
			return err
		}
		result, err := sampler.Run(ctx, trial, o.Sampler, rng.Seed(o.Seed, "sampler", i), sampler.Hooks{})
		if err == nil {
			ranks[i], converged[i] = ranksOf(working.RawRowView(i), result.Draws), result.Converged
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	t := &Trials{HeldOut: outcomes != nil}
	for _, parameter := range p.Parameters() {
		t.Parameters = append(t.Parameters, parameter.Name)
	}
	var kept []float64
	for i := range ranks {
		if ranks[i] != nil {
			if kept = append(kept, truths.RawRowView(i)...); !converged[i] {
				t.Unconverged++
			}
		}
	}
	if kept != nil {
		t.Truths, t.Ranks = mat.NewDense(len(kept)/d, d, kept), mat.NewDense(len(kept)/d, d, slices.Concat(ranks...))
	}
	return t, nil
}

func overconfident(p *calibrate.Posterior) (_ *calibrate.Posterior, err error) {
	terms := p.Terms()
	for i, term := range terms {
		if terms[i], err = term.WithoutEmulatorError(); err != nil {
			return nil, err
		}
	}
	return calibrate.NewPosterior(p.Prior, terms...)
}

func ranksOf(truth []float64, draws *mat.Dense) []float64 {
	n, _ := draws.Dims()
	ranks := make([]float64, len(truth))
	for j, x := range truth {
		below := 0.5
		for i := range n {
			if draws.At(i, j) < x {
				below++
			}
		}
		ranks[j] = below / float64(n+1)
	}
	return ranks
}
