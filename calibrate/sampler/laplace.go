package sampler

import (
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/calibrate/sampler/internal/mixture"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/numeric"
)

// laplace fits a Gaussian at each mode that it finds, in unconstrained coordinates,
// and corrects the fit by importance sampling. The method variational refines each Gaussian first.
type laplace struct {
	Modes   *mixture.Mixture
	Steps   int
	Sampler importanceSampler

	variationalSteps int
}

func (s *laplace) advance(r *run) (*Result, error) {
	switch {
	case s.Modes == nil:
		s.Modes = r.laplaceModes()
	case s.Steps < s.variationalSteps:
		s.Steps++
		for k, g := range s.Modes.Components {
			s.Modes.Components[k] = r.variationalStep(g, s.Steps)
		}
	default:
		return s.Sampler.extend(r, posterior, s.Modes.Defensive(s.Modes.Components[0]))
	}
	return nil, nil
}

// laplaceModes returns the Gaussians at the distinct maxima, the heaviest first,
// weighted by their Laplace evidences.
func (r *run) laplaceModes() *mixture.Mixture {
	const (
		sameMode     = 1   // squared distance, in standard deviations
		minLogWeight = -10 // relative to the heaviest mode
	)
	starts, prior := r.optimiserStarts(nil)
	if len(starts) == 0 {
		return nil
	}
	modes := make([]mode, len(starts))
	r.each(func(i int, w *worker) {
		for n := i; n < len(starts); n += r.Populations {
			modes[n] = w.findMode(starts[n], prior, maxOptimiserSteps, nil)
		}
	})
	lists.SortBy(modes, func(m mode) float64 { return -posterior.logDensity(m.top) })
	var distinct []mode
	for _, m := range modes {
		if w := r.workers[0]; !slices.ContainsFunc(distinct, func(other mode) bool { return other.fit.Whiten(w.y, m.top.Z) < sameMode }) {
			distinct = append(distinct, w.withHessian(m))
		}
	}
	lists.SortBy(distinct, func(m mode) float64 { return -m.logEvidence() })
	fits := &mixture.Mixture{}
	for _, m := range distinct[:min(len(distinct), mixture.MaxComponents)] {
		if m.logEvidence() > distinct[0].logEvidence()+minLogWeight {
			fits.Add(m.fit, m.logEvidence())
		}
	}
	return fits.Normalise()
}

// variationalStep makes the nth natural-gradient step on the evidence lower bound of
// a full-rank Gaussian (Khan and Rue 2023). In its whitened coordinates, with the
// residual force f = ∇ log π + y, the precision becomes I − ρ E[f yᵀ] and the mean moves
// by ρ E[f]. The residual vanishes for a Gaussian posterior, and with it the noise.
func (r *run) variationalStep(g *mixture.Gaussian, n int) *mixture.Gaussian {
	const (
		firstRate, halving = 0.4, 10 // ρ, and the step at which it has halved
		minPrecision       = 0.5     // so that one noisy step cannot widen the fit much
		maxForce           = 10      // per parameter, so that one draw on a steep slope cannot dominate
	)
	size := max(4*lanes, wholeBatches(2*r.dim))
	forces, whitened := mat.NewDense(r.Populations*size, r.dim, nil), mat.NewDense(r.Populations*size, r.dim, nil)
	r.each(func(i int, w *worker) {
		points := w.scratch(0, size)
		for k := 0; k < size; k += 2 { // antithetic pairs
			y := w.normal(whitened.RawRowView(i*size + k))
			g.Unwhiten(points[k].Z, y)
			g.Unwhiten(points[k+1].Z, floats.ScaleTo(whitened.RawRowView(i*size+k+1), -1, y))
		}
		w.evaluateGradient(points, 1, nil, g)
		for k, p := range points {
			if force := forces.RawRowView(i*size + k); p.Like > logZero {
				copy(force, whitened.RawRowView(i*size+k))
				g.AddGradient(force, p.grad)
			}
		}
	})
	forces.Apply(func(_, _ int, f float64) float64 { return numeric.Clamp(f, -maxForce, maxForce) }, forces)
	weight := firstRate / (1 + float64(n)/halving) / float64(r.Populations*size)
	var precision mat.Dense
	precision.Mul(forces.T(), whitened)
	precision.Scale(-weight, &precision)
	gradient := make([]float64, r.dim)
	for j := range gradient {
		precision.Set(j, j, precision.At(j, j)+1)
		gradient[j] = weight * mat.Sum(forces.ColView(j))
	}
	return g.NewtonUpdate(&precision, gradient, minPrecision)
}
