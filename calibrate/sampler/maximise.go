package sampler

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/calibrate/sampler/internal/mixture"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/numeric"
	"github.com/emucal/emucal/internal/optimise"
)

// An Optimum is the highest point that [Maximise] found.
type Optimum struct {
	X                       []float64
	LogPrior, LogLikelihood float64
	// OnBound marks the parameters that lie on a bound of the prior.
	OnBound []bool
	// Covariance is the inverse of minus the Hessian over the other parameters,
	// with zeros for those on a bound. It is nil when that is not positive
	// definite, as it is when the data leave some direction free.
	Covariance *mat.SymDense
}

// Search says what [Maximise] maximises, and where it starts.
type Search struct {
	// Prior adds the log prior to the log likelihood, for the posterior's mode.
	// Without it the prior only bounds the search.
	Prior bool
	// Starts holds one starting point per row. When it is nil, the starts are
	// the best of many draws from the prior, made with Seed.
	Starts *mat.Dense
	Seed   uint64
	// NoCovariance skips the Hessian, for profiles and bootstraps.
	NoCovariance bool
}

// Maximise finds the maximum of the likelihood, or of the posterior density in
// the target's own coordinates.
func Maximise(ctx context.Context, t Target, s Search) (*Optimum, error) {
	r, err := newRun(t, Options{}, s.Seed)
	if err != nil {
		return nil, err
	}
	r.beginRound()
	starts, precond := r.optimiserStarts(s.Starts)
	objective := (*point).like
	if s.Prior {
		objective = func(p *point) float64 { return p.Prior + p.Like }
	}
	r.each(func(i int, w *worker) {
		for n := i; n < len(starts) && ctx.Err() == nil; n += r.Populations {
			w.ascendAtAnyScale(starts[n], precond, objective, func(dst []float64, precond *mixture.Gaussian) {
				at := w.gradientAt(starts[n], 1, precond)
				if copy(dst, at.grad); s.Prior {
					floats.Sub(dst, at.jacobianGrad)
				} else {
					floats.Sub(dst, w.gradientAt(starts[n], 0, precond).grad)
				}
			})
		}
	})
	if err := r.failure(ctx.Err()); err != nil {
		return nil, err
	}
	if len(starts) == 0 {
		return nil, errNoSupport
	}
	sortDescending(starts, objective)
	return r.workers[0].optimum(starts[0], objective, !s.NoCovariance), r.failure(nil)
}

// OptimumAt describes a maximum of the posterior density that was found elsewhere.
func OptimumAt(t Target, x []float64) (*Optimum, error) {
	r, err := newRun(t, Options{}, 0)
	if err != nil {
		return nil, err
	}
	w, top := r.workers[0], newPoint(r.dim).setX(r.box, x)
	w.evaluate([]*point{top})
	return w.optimum(top, func(p *point) float64 { return p.Prior + p.Like }, true), r.failure(nil)
}

// optimum finds which parameters of a maximum lie on a bound, and perhaps the covariance of the rest.
func (w *worker) optimum(top *point, objective func(*point) float64, covariance bool) *Optimum {
	peak := optimise.Peak{X: top.X, Low: w.box.Low, High: w.box.High, Value: objective(top),
		Evaluate: w.objectiveAt(objective, func(p *point, x []float64) { p.setX(w.box, x) })}
	o := &Optimum{X: slices.Clone(top.X), LogPrior: top.Prior, LogLikelihood: top.Like, OnBound: make([]bool, w.dim)}
	var free []int
	for j := range w.dim {
		if bound, active := peak.ActiveBound(j); active {
			o.X[j], o.OnBound[j] = bound, true
		} else {
			free = append(free, j)
		}
	}
	if covariance {
		o.Covariance = peak.Covariance(free)
	}
	return o
}

// optimiserStarts returns evaluated starting points, and a Gaussian fitted to the
// prior. The points are the given ones, or else the best of the prior's draws.
func (r *run) optimiserStarts(given *mat.Dense) (points []*point, prior *mixture.Gaussian) {
	const perPopulation = 4
	if given == nil {
		populations, _, ok := r.explorePrior(roundDraws)
		if !ok {
			return nil, nil
		}
		for _, own := range populations {
			sortDescending(own, (*point).like)
			points = append(points, own[:perPopulation]...)
		}
		return points, newSample(slices.Concat(populations...), nil).Gaussian()
	}
	for i := range given.RawMatrix().Rows {
		p := newPoint(r.dim).setX(r.box, given.RawRowView(i))
		inside := p.clone()
		for j, z := range p.Z {
			if numeric.Finite(r.box.High[j] - r.box.Low[j]) {
				inside.Z[j] = numeric.Clamp(z, -3, 3) // on a bound the gradient along z vanishes
			}
		}
		if points = append(points, inside); !slices.Equal(inside.Z, p.Z) { // but in a huge range, the peak may be that near
			points = append(points, p)
		}
	}
	w := r.workers[0]
	w.evaluate(points)
	prior = newSample(w.drawPrior(w.scratch(0, 4*lanes+4*r.dim)), nil).Gaussian()
	return slices.DeleteFunc(points, func(p *point) bool { return p.Like == logZero }), prior
}

// maxOptimiserSteps is more than any smooth objective takes.
const maxOptimiserSteps = 1000

// ascendAtAnyScale is [worker.ascend] for a peak that may be narrower than the prior by
// more than one line search spans. While the objective is steep on the prior's scale, it
// starts again with the peak's own widths.
func (w *worker) ascendAtAnyScale(p *point, precond *mixture.Gaussian, objective func(*point) float64, gradient func([]float64, *mixture.Gaussian)) {
	const steep, mostRestarts, stepsPerSD, leastGain = 1e4, 20, 50, 1e-6
	slope, unbounded := make([]float64, w.dim), slices.Repeat([]float64{math.Inf(1)}, w.dim)
	for restart := range mostRestarts {
		before := objective(p)
		w.ascend(p, precond, maxOptimiserSteps, nil, objective, func(dst []float64, precond *mixture.Gaussian) {
			gradient(dst, precond)
			copy(slope, dst)
		})
		if restart == 0 && floats.Norm(slope, 2) < steep || restart > 0 && objective(p) < before+leastGain {
			return
		}
		peak := optimise.Peak{X: p.Z, Low: lists.Map(unbounded, func(x float64) float64 { return -x }), High: unbounded, Value: objective(p),
			Evaluate: w.objectiveAt(objective, func(q *point, z []float64) { copy(q.Z, z) })}
		variances := mat.NewSymDense(w.dim, nil)
		for j := range w.dim {
			step, _ := peak.Step(j)
			variances.SetSym(j, j, math.Pow(min(1, stepsPerSD*step), 2))
		}
		precond = cmp.Or(mixture.NewGaussian(precond.Mean, variances), precond)
	}
}

// objectiveAt returns the objective as a function of positions, at which place puts the points.
func (w *worker) objectiveAt(objective func(*point) float64, place func(*point, []float64)) func([][]float64) []float64 {
	return func(positions [][]float64) []float64 {
		points := w.scratch(0, len(positions))
		for i, p := range points {
			place(p, positions[i])
		}
		w.evaluate(points)
		return lists.Map(points, objective)
	}
}

// ascend maximises the objective by BFGS on the point's Z. The inverse Hessian starts
// as the covariance of precond, and is returned as that of a Gaussian at the maximum.
func (w *worker) ascend(p *point, precond *mixture.Gaussian, steps int, done func() bool,
	objective func(*point) float64, gradient func(dst []float64, precond *mixture.Gaussian),
) *mixture.Gaussian {
	var inverse mat.SymDense
	inverse.SymOuterK(1, precond.Lower())
	optimise.BFGS{
		Batch: lanes, Steps: steps, Done: done,
		Gradient: func(dst []float64) { gradient(dst, precond) },
		Updated:  func() { precond = cmp.Or(mixture.NewGaussian(precond.Mean, &inverse), precond) },
		Try: func(direction, lengths []float64) (best, gain float64) {
			before, trials := objective(p), w.scratch(0, len(lengths))
			for i, trial := range trials {
				floats.AddScaledTo(trial.Z, p.Z, lengths[i], direction)
			}
			w.evaluate(trials)
			for i, trial := range trials {
				if objective(trial) > objective(p) {
					best, gain = lengths[i], objective(p.set(trial))-before
				}
			}
			return best, gain
		},
	}.Maximise(&inverse)
	return &mixture.Gaussian{Mean: slices.Clone(p.Z), Factor: precond.Factor, LogDet: precond.LogDet}
}

// gradientAt returns a scratch copy of the point, with the gradient of the tempered log density.
func (w *worker) gradientAt(p *point, beta float64, precond *mixture.Gaussian) *point {
	at := w.scratchCopies(1, p)
	clear(at[0].grad)
	w.evaluateGradient(at, beta, nil, precond)
	return at[0]
}
