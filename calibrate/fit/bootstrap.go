package fit

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/calibrate/sampler"
	"github.com/emucal/emucal/internal/numeric"
	"github.com/emucal/emucal/internal/rng"
)

// repetition is the experiment simulated anew, and fitted.
type repetition struct {
	posterior *calibrate.Posterior
	truth     []float64
	best      *sampler.Optimum
}

// repeat simulates data at a working point. A nuisance with a prior of its own is
// drawn from it, in place of repeating the measurement that the prior stands for.
func (o optimiser) repeat(ctx context.Context, p *calibrate.Posterior, at []float64, hessian bool, seed uint64) (r repetition, err error) {
	r.truth = slices.Clone(at)
	parameters, drawn := p.Parameters(), p.Working(p.Sample(1, seed))
	for _, term := range p.Terms() {
		for _, nuisance := range term.Data().Nuisances() {
			if nuisance.Prior != nil {
				j := slices.IndexFunc(parameters, func(q calibrate.Parameter) bool { return q.Name == nuisance.Name })
				r.truth[j] = drawn.At(0, j)
			}
		}
	}
	if r.posterior, err = p.Simulated(p.Values(mat.NewDense(1, len(at), r.truth)).RawRowView(0), seed); err != nil {
		return r, err
	}
	if a := (ascent{x: r.truth}); o.ascend(r.posterior, &a) {
		if r.best = (&sampler.Optimum{X: a.x}); hessian {
			r.best, err = sampler.OptimumAt(r.posterior, a.x)
		}
		return r, err
	}
	search := sampler.Search{Prior: true, Starts: mat.NewDense(1, len(at), r.truth), NoCovariance: !hessian, Seed: seed}
	if r.best, err = sampler.Maximise(ctx, r.posterior, search); err != nil {
		search.Starts = nil // a start is moved off the bounds, which may break a constraint
		r.best, err = sampler.Maximise(ctx, r.posterior, search)
	}
	return r, err
}

// bootstrap returns percentile intervals, in working coordinates, from n fits to
// data simulated at the best fit.
func (o optimiser) bootstrap(ctx context.Context, p *calibrate.Posterior, best []float64, n int, level float64, seed uint64, finished func()) ([]*Interval, error) {
	fits := mat.NewDense(len(best), n, nil)
	low, high := p.Bounds()
	err := o.each(ctx, n, func(i int, o optimiser) error {
		defer finished()
		r, err := o.repeat(ctx, p, best, false, rng.Seed(seed, "repetition", i))
		if err != nil {
			return err
		}
		for j, x := range r.best.X {
			fits.Set(j, i, numeric.Clamp(x+(best[j]-r.truth[j]), low[j], high[j]))
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	intervals := make([]*Interval, len(best))
	for j := range intervals {
		x := fits.RawRowView(j)
		slices.Sort(x)
		// The k-th of n values has on average a share k/(n + 1) below it.
		quantile := func(share float64) float64 { return numeric.OrderStatistic(x, share*float64(n+1)-1) }
		intervals[j] = &Interval{Low: quantile((1 - level) / 2), High: quantile((1 + level) / 2)}
	}
	return intervals, nil
}

// cover measures how often each kind of interval holds the truth, in data
// simulated at the best fit. A Wald interval that does not exist holds nothing.
func (r *Result) cover(ctx context.Context, o optimiser, p *calibrate.Posterior, best []float64) error {
	inner := min(r.Bootstrap, r.LeastBootstrap()) // each trial's own bootstrap
	held := make([][][len(Methods)]bool, r.Coverage)
	finished := r.counter(r.Coverage, "coverage")
	err := o.each(ctx, r.Coverage, func(i int, o optimiser) error {
		defer finished()
		seed := rng.Seed(r.Seed, "coverage", i)
		trial, err := o.repeat(ctx, p, best, true, seed)
		bootstraps := make([]*Interval, len(best))
		if err == nil && inner > 0 {
			bootstraps, err = o.bootstrap(ctx, trial.posterior, trial.best.X, inner, r.Level, seed, func() {})
		}
		if err != nil {
			return err
		}
		for j, truth := range trial.truth {
			holds := func(i *Interval) bool { return i != nil && i.Low <= truth && truth <= i.High }
			distance, err := newProfile(o, trial.posterior, trial.best, j).distance(ctx, truth)
			if err != nil {
				return err
			}
			held[i] = append(held[i], [...]bool{holds(wald(p, trial.best, j, r.z())), distance <= r.z(), holds(bootstraps[j])})
		}
		return nil
	})
	if err != nil {
		return err
	}
	for j, e := range r.Parameters {
		for m, interval := range e.Intervals() {
			count := 0.0
			for _, trial := range held {
				if trial[j][m] {
					count++
				}
			}
			if interval != nil {
				interval.Coverage = new(count / float64(r.Coverage))
			}
		}
	}
	return nil
}
