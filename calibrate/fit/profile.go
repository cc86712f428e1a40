package fit

import (
	"context"
	"math"
	"slices"
	"sync/atomic"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/calibrate/sampler"
)

// profile follows the highest density at each value of one working coordinate.
type profile struct {
	optimiser optimiser
	posterior *calibrate.Posterior
	best      *sampler.Optimum
	column    int
	// last is where the next search starts, and peak the highest point met.
	last    ascent
	peak    []float64
	highest float64
}

func newProfile(o optimiser, p *calibrate.Posterior, best *sampler.Optimum, column int) *profile {
	return &profile{optimiser: o, posterior: p, best: best, column: column, last: ascent{x: best.X}, peak: best.X, highest: logPosterior(best)}
}

// distance returns √(2 Δ ln L) at x, which by Wilks's theorem is in standard deviations.
func (p *profile) distance(ctx context.Context, x float64) (float64, error) {
	next := ascent{x: slices.Clone(p.last.x), curvature: p.last.curvature}
	if next.x[p.column] = x; !p.optimiser.ascend(p.posterior, &next, p.column) {
		s := &conditional{whole: p.posterior, column: p.column, at: x}
		others, reached, err := s.maximise(ctx, slices.Delete(next.x, p.column, p.column+1))
		if err != nil || !(reached > math.Inf(-1)) {
			return math.Inf(1), err
		}
		next.x, next.value = slices.Insert(others, p.column, x), reached
	}
	if p.last = next; next.value > p.highest {
		p.peak, p.highest = next.x, next.value
	}
	return math.Sqrt(2 * max(0, logPosterior(p.best)-next.value)), ctx.Err()
}

// crossing returns where the distance reaches z on the way to the lower (0) or
// upper (1) edge, or else that edge. The distance is nearly linear, so secants find it in a few steps.
func (p *profile) crossing(ctx context.Context, side int, z float64) (float64, error) {
	const tolerance, narrowest, mostSteps, firstStep, mostGrowth = 1e-3, 1e-9, 40, 0.1, 4
	low, high := p.posterior.Bounds()
	from, edge := p.best.X[p.column], [...][]float64{low, high}[side][p.column]
	if from == edge {
		return edge, nil
	}
	// t runs from 0 at the best fit to 1 at the edge, and the crossing lies in (in, out).
	in, inDistance, out, outDistance, t := 0.0, 0.0, math.Inf(1), 0.0, firstStep
	if w := wald(p.posterior, p.best, p.column, z); w != nil {
		t = ([]float64{w.Low, w.High}[side] - from) / (edge - from)
	}
	for step := range mostSteps {
		x := from*(1-t) + edge*t
		distance, err := p.distance(ctx, x)
		switch {
		case err != nil || math.Abs(distance-z) < tolerance || t == 1 && distance < z:
			return x, err
		case distance < z:
			in, inDistance = t, distance
		default:
			out, outDistance = t, distance
		}
		switch {
		case out-in < narrowest*out:
			return x, nil
		case out > 1:
			t = min(1, t*min(mostGrowth, z/distance))
		case math.IsInf(outDistance, 1) || step%3 == 2: // halving bounds the work on a step or a kink
			t = (in + out) / 2
		default:
			t = in + (out-in)*(z-inDistance)/(outDistance-inDistance)
		}
	}
	return from*(1-t) + edge*t, nil
}

// conditional is a posterior with one working coordinate held at a value.
type conditional struct {
	whole  *calibrate.Posterior
	column int
	at     float64
	failed atomic.Bool // the likelihood has returned an error
}

// maximise returns the best of the other coordinates and the log posterior there, which
// is −Inf if constraints or the model's failures leave no point.
func (s *conditional) maximise(ctx context.Context, start []float64) ([]float64, float64, error) {
	if len(start) == 0 {
		x, prior, likelihood := mat.NewDense(1, 1, []float64{s.at}), []float64{0}, []float64{0}
		s.whole.LogPrior(prior, x)
		err := s.whole.LogLikelihood(likelihood, x)
		return nil, prior[0] + likelihood[0], err
	}
	for _, starts := range []*mat.Dense{mat.NewDense(1, len(start), start), nil} {
		o, err := sampler.Maximise(ctx, s, sampler.Search{Prior: true, Starts: starts, NoCovariance: true})
		if err == nil {
			return o.X, logPosterior(o), nil
		}
		if s.failed.Load() || ctx.Err() != nil {
			return nil, 0, err
		}
	}
	return nil, math.Inf(-1), nil
}

// widen puts the held coordinate into the points, and narrow takes it out.
func (s *conditional) widen(x *mat.Dense) *mat.Dense {
	n, d := x.Dims()
	wide := mat.NewDense(n, d+1, nil)
	for i := range n {
		_ = slices.Insert(append(wide.RawRowView(i)[:0], x.RawRowView(i)...), s.column, s.at) // in place
	}
	return wide
}

func (s *conditional) narrow(dst, wide *mat.Dense) {
	for i := range wide.RawMatrix().Rows {
		dst.SetRow(i, slices.Delete(wide.RawRowView(i), s.column, s.column+1))
	}
}

func (s *conditional) Bounds() (low, high []float64) {
	low, high = s.whole.Bounds()
	return slices.Delete(low, s.column, s.column+1), slices.Delete(high, s.column, s.column+1)
}

// FromUnit spreads points evenly, which is all that a search asks of it.
func (s *conditional) FromUnit(dst, unit *mat.Dense) {
	low, _ := s.Bounds()
	dst.Apply(func(_, j int, u float64) float64 { return low[j] + u }, unit)
}

func (s *conditional) LogPrior(dst []float64, x *mat.Dense) { s.whole.LogPrior(dst, s.widen(x)) }

func (s *conditional) LogLikelihood(dst []float64, x *mat.Dense) error {
	err := s.whole.LogLikelihood(dst, s.widen(x))
	if err != nil {
		s.failed.Store(true)
	}
	return err
}

func (s *conditional) Gradients() (prior, likelihood sampler.Gradient) {
	held := func(whole sampler.Gradient) sampler.Gradient {
		if whole == nil {
			return nil
		}
		return func(dst []float64, grad, x *mat.Dense) {
			wide := s.widen(grad)
			whole(dst, wide, s.widen(x))
			s.narrow(grad, wide)
		}
	}
	prior, likelihood = s.whole.Gradients()
	return held(prior), held(likelihood)
}
