package sampler

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/emucal/emucal/internal/linalg"
)

// metropolis is a random walk whose Gaussian proposal has the posterior's
// covariance, scaled from 2.38/√d towards the best acceptance rate (Roberts et al. 1997).
func metropolis(w *worker, k *kernel, walkers []*point, stats *sweepStats) {
	dim := float64(w.dim)
	step := k.step(otherMove) * 2.38 / math.Sqrt(dim)
	w.metropolisHastings(preconditioning{kernel: k}, walkers, 0.234+0.206/dim, &stats[otherMove], func(i int, z []float64) float64 {
		floats.Scale(step, w.normal(w.y))
		k.Global.Displace(z, walkers[i].Z, w.y)
		return 0
	})
}

// pcnStep is the preconditioned Crank-Nicolson move y′ = y cos ε + s ξ sin ε, which
// leaves a Student-t invariant (Grumitt et al. 2024). It needs no gradient, and
// unlike a random walk its step need not shrink as the dimension grows.
func (w *worker) pcnStep(k *kernel, kind moveKind, walkers []*point, s *moveStats) {
	const targetRate = 0.35
	precond, step, student := w.precondition(k, walkers, kind == pcnLocal), k.step(kind), k.Mixture.Shape
	w.metropolisHastings(precond, walkers, targetRate, s, func(i int, z []float64) float64 {
		squared := precond.of(i).Whiten(w.y, walkers[i].Z)
		factor, _ := w.jitter()
		sin, cos := math.Sincos(step * factor)
		floats.Scale(cos, w.y)
		sin *= student.ScaleGiven(squared, w.rand)
		for j := range w.y {
			w.y[j] += sin * w.rand.NormFloat64()
		}
		precond.of(i).Unwhiten(z, w.y)
		return student.LogDensity(squared) - student.LogDensity(linalg.Dot(w.y, w.y))
	})
}

// coordinateStep is a random walk along one coordinate, with a step of any size up to about its sd. It frees
// walkers from a region that is too narrow for the other moves in some coordinates only, such as a funnel's neck.
func (w *worker) coordinateStep(k *kernel, walkers []*point, s *moveStats) {
	const longest, ratio = 2, 20 // in sds, and over the shortest
	w.metropolisHastings(preconditioning{kernel: k}, walkers, 0, s, func(i int, z []float64) float64 {
		j, u := w.rand.IntN(w.dim), w.rand.Float64()
		copy(z, walkers[i].Z)
		z[j] += longest * math.Pow(ratio, -u*u) * k.Global.SD(j) * w.rand.NormFloat64()
		return 0
	})
}

// independenceStep proposes draws from the kernel's mixture. It carries walkers
// between modes, in proportion to their true weights whatever the fitted ones.
func (w *worker) independenceStep(k *kernel, walkers []*point, s *moveStats) {
	proposals := w.drawMixture(k.Proposal, w.scratch(0, len(walkers)))
	w.evaluate(proposals)
	s.Cost += float64(len(walkers))
	for i, p := range proposals {
		w.acceptOrReject(k, walkers[i], p, w.logWeight(k.Level, k.Proposal, p)-w.logWeight(k.Level, k.Proposal, walkers[i]), s)
	}
	// An accepted draw is independent of its start, even where outliers make whitened distances small.
	s.JumpDistance = max(s.JumpDistance, s.Accepted/2)
}
