package closure

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"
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
	// Progress and Finished, if not nil, are told of each trial as it ends. They are
	// called one at a time, on any goroutine. An error from Finished ends the run.
	Progress func(done, total int)
	Finished func(Trial) error
	// Resume holds trials that Finished received in an earlier run with the same
	// inputs. They are not made again, and the result has the same bits.
	Resume []Trial
}

// Trial is one finished calibration.
type Trial struct {
	// Index is its row among the truths.
	Index int `json:"index"`
	// Ranks has one for each parameter. It is nil if the model fails at the truth.
	Ranks     []float64 `json:"ranks"`
	Converged bool      `json:"converged"`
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
	if o.Sampler.ESS, o.Sampler.Quick = trialESS, true; cmp.Or(o.Sampler.Method, "auto") == "auto" {
		o.Sampler.Budget = trialBudget
	}
	all := &Trials{HeldOut: outcomes != nil, Parameters: p.Names()}
	if truths == nil {
		return all, nil
	}
	n, d := truths.Dims()
	trials, pending := make([]Trial, n), slices.Repeat([]bool{true}, n)
	done := 0
	for _, t := range o.Resume {
		if t.Index >= 0 && t.Index < n && pending[t.Index] && (t.Ranks == nil || len(t.Ranks) == d) {
			trials[t.Index], pending[t.Index] = t, false
			done++
		}
	}
	var hooks sync.Mutex
	err := parallel.Try(ctx, n, func(i int) (err error) {
		if !pending[i] {
			return nil
		}
		if trials[i], err = o.trial(ctx, p, truths, outcomes, i); err != nil {
			return err
		}
		hooks.Lock()
		defer hooks.Unlock()
		if done++; o.Progress != nil {
			o.Progress(done, n)
		}
		if o.Finished != nil {
			return o.Finished(trials[i])
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	var kept, ranks []float64
	for i, t := range trials {
		if t.Ranks != nil {
			if kept, ranks = append(kept, truths.RawRowView(i)...), append(ranks, t.Ranks...); !t.Converged {
				all.Unconverged++
			}
		}
	}
	if kept != nil {
		all.Truths, all.Ranks = mat.NewDense(len(kept)/d, d, kept), mat.NewDense(len(kept)/d, d, ranks)
	}
	return all, nil
}

// trial calibrates to data that are simulated at truth i.
func (o Options) trial(ctx context.Context, p *calibrate.Posterior, truths *mat.Dense, outcomes []calibrate.Outcome, i int) (Trial, error) {
	if outcomes != nil {
		outcomes = outcomes[i : i+1]
	}
	simulated, err := p.Simulated(truths.RawRowView(i), rng.Seed(o.Seed, "data", i), outcomes...)
	if errors.Is(err, calibrate.ErrNoPrediction) {
		return Trial{Index: i}, nil
	}
	if err == nil && o.WithoutEmulatorError {
		simulated, err = overconfident(simulated)
	}
	if err != nil {
		return Trial{}, err
	}
	result, err := sampler.Run(ctx, simulated.Target(), o.Sampler, rng.Seed(o.Seed, "sampler", i), sampler.Hooks{})
	if err != nil {
		return Trial{}, err
	}
	return Trial{i, ranksOf(p.Working(truths.RowView(i).T()).RawRowView(0), result.Draws), result.Converged}, nil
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
		ranks[j] = (0.5 + float64(floats.Count(func(draw float64) bool { return draw < x }, mat.Col(nil, j, draws)))) / float64(n+1)
	}
	return ranks
}
