package fit

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync/atomic"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/calibrate/check"
	"github.com/emucal/emucal/calibrate/internal/forward"
	"github.com/emucal/emucal/calibrate/sampler"
	"github.com/emucal/emucal/internal/rng"
)

// Options say which intervals to find.
type Options struct {
	// Level is the intervals' confidence level, between 0 and 1.
	Level float64 `json:"level"`
	// Bootstrap and Coverage are the numbers of simulated data sets behind the
	// bootstrap intervals and the coverage check. Zero leaves either out.
	Bootstrap int `json:"bootstrap"`
	Coverage  int `json:"coverage_trials"`
	// NoIntervals leaves out every interval, and gives only the best fit with the errors from its Hessian.
	NoIntervals bool   `json:"no_intervals,omitempty"`
	Seed        uint64 `json:"-"`
	// Progress, if not nil, is told of each finished profile or simulated data set, on any goroutine.
	Progress func(done, total int, what string) `json:"-"`
}

// counter returns a function to call at the end of each of some tasks.
func (o Options) counter(total int, what string) func() {
	var done atomic.Int64
	return func() {
		if o.Progress != nil {
			o.Progress(int(done.Add(1)), total, what)
		}
	}
}

// Interval is one method's confidence interval. It ends at the range's edges.
type Interval struct {
	Low  float64 `json:"low"`
	High float64 `json:"high"`
	// Coverage is the share of simulated data sets whose interval held the truth, if checked.
	Coverage *float64 `json:"coverage,omitempty"`
}

// Methods names the kinds of interval, in the order of [Estimate.Intervals].
var Methods = [...]string{"Wald", "profile", "bootstrap"}

// Estimate is the best fit of one parameter.
type Estimate struct {
	Name    string  `json:"name"`
	Value   float64 `json:"value"`
	OnBound bool    `json:"on_bound"`
	// SD comes from the Hessian. It and Wald are nil on a bound, or if the Hessian is singular.
	SD        *float64  `json:"sd"`
	Wald      *Interval `json:"wald"`
	Profile   *Interval `json:"profile"`
	Bootstrap *Interval `json:"bootstrap"`
}

// Intervals lists the intervals of the [Methods]. Any may be nil.
func (e Estimate) Intervals() [len(Methods)]*Interval {
	return [...]*Interval{e.Wald, e.Profile, e.Bootstrap}
}

// Result is a best fit with its intervals.
type Result struct {
	Options
	LogLikelihood float64    `json:"log_likelihood"`
	Parameters    []Estimate `json:"parameters"`
	// Covariance is that of the parameter values, with those on a bound held
	// there. It is nil if the Hessian is singular.
	Covariance [][]float64     `json:"covariance"`
	Findings   []check.Finding `json:"findings"`
}

// z is the number of standard deviations that a central interval reaches.
func (o Options) z() float64 { return distuv.UnitNormal.Quantile((1 + o.Level) / 2) }

// LeastBootstrap is the smallest bootstrap whose extremes reach the level.
func (o Options) LeastBootstrap() int {
	const rounding = 1e-9
	return int(math.Ceil(2/(1-o.Level)-rounding)) - 1
}

// Run finds the best fit and its intervals, on all cores.
func Run(ctx context.Context, p *calibrate.Posterior, o Options) (*Result, error) {
	if o.NoIntervals {
		o.Bootstrap, o.Coverage = 0, 0
	}
	best, profiles, err := profiled(ctx, p, o)
	if err != nil {
		return nil, err
	}
	var bootstraps []*Interval
	fits := newOptimiser(p).near(best.X)
	if o.Bootstrap > 0 {
		if bootstraps, err = fits.bootstrap(ctx, p, best.X, o.Bootstrap, o.Level, rng.Seed(o.Seed, "bootstrap"), o.counter(o.Bootstrap, "bootstrap")); err != nil {
			return nil, err
		}
	}
	r := &Result{Options: o, LogLikelihood: best.LogLikelihood, Covariance: covariance(p.Parameters(), best)}
	for j, parameter := range p.Parameters() {
		value := func(x float64) float64 { return valueAt(parameter, x) }
		e := Estimate{Name: parameter.Name, Value: value(best.X[j]), OnBound: best.OnBound[j], Wald: wald(p, best, j, o.z()), Profile: profiles[j]}
		if e.Wald != nil {
			e.SD = new(math.Sqrt(r.Covariance[j][j]))
		}
		if o.NoIntervals {
			e.Wald = nil
		}
		if bootstraps != nil {
			e.Bootstrap = bootstraps[j]
		}
		for _, interval := range e.Intervals() {
			if interval != nil {
				interval.Low, interval.High = value(interval.Low), value(interval.High)
			}
		}
		r.Parameters = append(r.Parameters, e)
	}
	if o.Coverage > 0 {
		if err := r.cover(ctx, fits, p, best.X); err != nil {
			return nil, err
		}
	}
	r.Findings, r.Progress = r.findings(), nil
	return r, nil
}

// valueAt maps a working coordinate to a value, and its ends to the range's very edges.
func valueAt(p calibrate.Parameter, x float64) float64 {
	axis := forward.Value(p.Axis())
	if _, high := axis.Bounds(); x == high {
		return axis.High
	}
	return axis.At(x)
}

func logPosterior(o *sampler.Optimum) float64 { return o.LogPrior + o.LogLikelihood }

// profiled returns the best fit and every parameter's profile interval. A profile
// may find a higher maximum, and the search then starts again from there.
func profiled(ctx context.Context, p *calibrate.Posterior, o Options) (*sampler.Optimum, []*Interval, error) {
	const higher, mostRestarts = 0.01, 5
	search, fits := sampler.Search{Prior: true, Seed: o.Seed}, newOptimiser(p)
	for restart := 0; ; restart++ {
		best, err := fits.best(ctx, p, search)
		if err != nil {
			return nil, nil, err
		}
		if o.NoIntervals {
			return best, make([]*Interval, len(best.X)), nil
		}
		ends, sides := make([]float64, 2*len(best.X)), make([]*profile, 2*len(best.X))
		finished := o.counter(len(ends), "profiles")
		err = fits.near(best.X).each(ctx, len(ends), func(k int, fits optimiser) (err error) {
			defer finished()
			sides[k] = newProfile(fits, p, best, k/2)
			ends[k], err = sides[k].crossing(ctx, k%2, o.z())
			return err
		})
		if err != nil {
			return nil, nil, err
		}
		top := slices.MaxFunc(sides, func(a, b *profile) int { return cmp.Compare(a.highest, b.highest) })
		if top.highest > logPosterior(best)+higher && restart < mostRestarts {
			search.Starts = mat.NewDense(2, len(best.X), slices.Concat(top.peak, best.X))
			continue
		}
		var intervals []*Interval
		for pair := range slices.Chunk(ends, 2) {
			intervals = append(intervals, &Interval{Low: pair[0], High: pair[1]})
		}
		return best, intervals, nil
	}
}

// wald returns an interval in working coordinates, or nil if there is none.
func wald(p *calibrate.Posterior, best *sampler.Optimum, j int, z float64) *Interval {
	if best.Covariance == nil || best.OnBound[j] {
		return nil
	}
	half := z * math.Sqrt(best.Covariance.At(j, j))
	low, high := p.Bounds()
	return &Interval{Low: max(low[j], best.X[j]-half), High: min(high[j], best.X[j]+half)}
}

// covariance carries the Hessian's covariance from working coordinates to values.
func covariance(parameters []calibrate.Parameter, best *sampler.Optimum) [][]float64 {
	if best.Covariance == nil {
		return nil
	}
	jacobian := func(j int) float64 { return forward.Value(parameters[j].Axis()).Slope(best.X[j]) }
	c := make([][]float64, len(parameters))
	for i := range c {
		for j := range c {
			c[i] = append(c[i], best.Covariance.At(i, j)*jacobian(i)*jacobian(j))
		}
	}
	return c
}

func (r *Result) findings() []check.Finding {
	figures := check.BestFit{Singular: r.Covariance == nil, Level: r.Level, Trials: r.Coverage}
	for _, e := range r.Parameters {
		estimate := check.Estimate{Name: e.Name, Value: e.Value, OnBound: e.OnBound}
		for m, i := range e.Intervals() {
			if i != nil {
				estimate.Intervals = append(estimate.Intervals, check.Interval{Method: Methods[m], Width: i.High - i.Low, Coverage: i.Coverage})
			}
		}
		figures.Parameters = append(figures.Parameters, estimate)
	}
	return figures.Findings()
}
