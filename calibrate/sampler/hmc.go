package sampler

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/emucal/emucal/calibrate/sampler/internal/mixture"
	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/numeric"
)

// A trajectory follows Hamiltonian dynamics in whitened coordinates. The energy is
// split as ½|y|² + ½|p|² + U(y). The first two terms rotate (y, p), which is done
// exactly, and only the remainder U gives kicks (Shahbaba et al. 2014). So a
// Gaussian that the preconditioner fits is integrated without error at any step size.
type trajectory struct {
	precond        *mixture.Gaussian
	y, p, force    []float64
	step, sin, cos float64
	// The energy at the start, on the density that gives the force and on the exact one.
	startEnergy, exactStartEnergy float64
	usualStep                     bool
}

func newTrajectory(dim int) *trajectory {
	return &trajectory{y: make([]float64, dim), p: make([]float64, dim), force: make([]float64, dim)}
}

// start begins at a point that has its gradient, with a fresh momentum.
func (h *trajectory) start(w *worker, l level, precond *mixture.Gaussian, from *point, step float64) {
	h.precond, h.step = precond, step
	h.sin, h.cos = math.Sincos(step)
	precond.Whiten(h.y, from.Z)
	h.setForce(from)
	w.normal(h.p)
	h.startEnergy = h.energy(l, from)
}

func (h *trajectory) energy(l level, at *point) float64 {
	return linalg.Dot(h.p, h.p)/2 - l.logDensity(at)
}

// setForce computes −∇U from the point's gradient.
func (h *trajectory) setForce(at *point) {
	copy(h.force, h.y)
	h.precond.AddGradient(h.force, at.grad)
}

// beginStep makes half a kick and the rotation, and stores the new position in to.Z.
func (h *trajectory) beginStep(to *point) {
	for j, y := range h.y {
		p := h.p[j] + h.step/2*h.force[j]
		h.y[j], h.p[j] = y*h.cos+p*h.sin, p*h.cos-y*h.sin
	}
	h.precond.Unwhiten(to.Z, h.y)
}

// endStep makes the other half kick, once the new position has its gradient.
func (h *trajectory) endStep(at *point) {
	h.setForce(at)
	floats.AddScaled(h.p, h.step/2, h.force)
}

// gradientCost is that of a value with its gradient, in values.
const gradientCost = 2

// hamiltonian is the move of the method hmc.
func hamiltonian(w *worker, k *kernel, walkers []*point, stats *sweepStats) {
	const targetRate = 0.93 // high, since no other move takes over where steps are too long
	w.hmcStep(k, hmcGlobal, nil, targetRate, walkers, &stats[hmcGlobal])
}

// hmcStep is Hamiltonian Monte Carlo for all walkers in lock step. The integrator
// is reversible and keeps volume whatever force it follows. So with an approximate
// likelihood the chain is still exact, and only a trajectory's end needs the exact density.
func (w *worker) hmcStep(k *kernel, kind moveKind, approx Gradient, targetRate float64, walkers []*point, s *moveStats) {
	const maxSteps = 48
	precond, ends, step := w.precondition(k, walkers, kind == hmcLocal), w.scratchCopies(0, walkers...), k.step(kind)
	w.evaluateGradient(ends, k.Level.Beta, approx, k.Global)
	running := make([]int, len(walkers))
	for i, p := range ends {
		if i == len(w.trajectories) {
			w.trajectories = append(w.trajectories, newTrajectory(w.dim))
		}
		h := w.trajectories[i]
		factor, usual := w.jitter()
		h.start(w, k.Level, precond.of(i), p, step*factor)
		running[i], h.usualStep, h.exactStartEnergy = i, usual, h.energy(k.Level, walkers[i])
	}
	// A quarter period takes a Gaussian to an independent point. Short steps are the sign
	// of another shape, whose tails take longer to reach: about half a period on the
	// posteriors of heavy-ion collisions.
	duration := numeric.Clamp(3.4-2*step, math.Pi/2, 3)
	steps := max(1, int(min(duration/step, maxSteps)*(0.5+w.schedule.Float64())+w.schedule.Float64()))
	batch := slices.Clone(ends)
	for range steps {
		for _, i := range running {
			w.trajectories[i].beginStep(ends[i])
		}
		w.evaluateGradient(batch, k.Level.Beta, approx, k.Global)
		running = slices.DeleteFunc(running, func(i int) bool { return ends[i].Like == logZero })
		batch = slices.DeleteFunc(batch, func(p *point) bool { return p.Like == logZero })
		for _, i := range running {
			w.trajectories[i].endStep(ends[i])
		}
	}

	// A rejected point stops a trajectory whatever its step size, so it counts only a little against that size.
	stopped := float64(len(walkers) - len(running))
	s.add(moveStats{Tries: stopped, Observed: stopped, RateError: -0.1 * stopped})
	for _, i := range running {
		// The step size is tuned to the integrator's error, and not to the approximation's.
		h := w.trajectories[i]
		logRatio := h.startEnergy - h.energy(k.Level, ends[i])
		if h.usualStep {
			s.observe(acceptProbability(logRatio), targetRate)
		}
		if !(logRatio > -maxEnergyError) {
			s.Divergences++
		}
	}
	if approx == nil {
		s.Cost += float64(gradientCost * (steps + 1) * len(walkers))
	} else {
		s.Cost += (1 + float64(steps+1)/approximatePerExact) * float64(len(walkers))
		w.evaluate(batch)
	}
	for _, i := range running {
		h := w.trajectories[i]
		w.acceptOrReject(k, walkers[i], ends[i], h.exactStartEnergy-h.energy(k.Level, ends[i])+precond.logRatio(w, i, ends[i]), s)
	}
}
