package sampler

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/emucal/emucal/internal/linalg"
)

const (
	maxLeaps = 48
	// divergence is the energy error past which a trajectory has blown up, as in Stan.
	divergence = 1000
	// gradientCost is that of an exact gradient, in exact values.
	gradientCost = 2
)

// angle is the mean length of a trajectory. A quarter turn takes a Gaussian to an
// independent point. Short steps are the sign of another shape, whose tails take
// longer to reach: about half a turn on the posteriors of heavy-ion collisions.
func angle(step float64) float64 { return min(max(3.4-2*step, math.Pi/2), 3) }

// A path is a Hamiltonian trajectory in a frame. The energy is split as
// ½|y|² + ½|p|² + U(y): the first two terms turn (y, p) in a circle, which is
// done exactly, and only the remainder U gives kicks (Shahbaba et al. 2014).
// So a Gaussian that the frame fits is integrated without error at any step size.
type path struct {
	frame             *gaussian
	y, p, force       []float64
	step, sin, cos    float64
	start, exactStart float64 // the energy, as steered and on the exact density
	usual             bool    // whether the step size is the tuned one
}

func newPath(dim int) *path {
	return &path{y: make([]float64, dim), p: make([]float64, dim), force: make([]float64, dim)}
}

// launch starts at a steered point, with a fresh momentum.
func (h *path) launch(w *worker, l level, frame *gaussian, from *point, step float64) {
	h.frame = frame
	h.setStep(step)
	frame.whiten(h.y, from.Z)
	h.feel(from)
	w.normal(h.p)
	h.start = h.energy(l, from)
}

func (h *path) setStep(step float64) {
	h.step = step
	h.sin, h.cos = math.Sincos(step)
}

func (h *path) energy(l level, at *point) float64 { return linalg.Dot(h.p, h.p)/2 - l.density(at) }

// feel sets the force −∇U from a steered point.
func (h *path) feel(at *point) {
	copy(h.force, h.y)
	h.frame.pull(h.force, at.grad)
}

// leap makes half a kick and the turn, and stores the new position in to.Z.
func (h *path) leap(to *point) {
	for j, y := range h.y {
		p := h.p[j] + h.step/2*h.force[j]
		h.y[j], h.p[j] = y*h.cos+p*h.sin, p*h.cos-y*h.sin
	}
	h.frame.colour(to.Z, h.y)
}

// land makes the other half kick, once the new position has been steered.
func (h *path) land(at *point) {
	h.feel(at)
	floats.AddScaled(h.p, h.step/2, h.force)
}

// hamiltonian is the move of the method hmc.
func hamiltonian(w *worker, k *kernel, walkers []*point, ts *tallies) {
	const aim = 0.93 // high, since no other move takes over where steps are too long
	w.glide(k, glideWhole, nil, aim, walkers, &ts[glideWhole])
}

// glide is Hamiltonian Monte Carlo for all walkers in lock step, with the step
// size tuned towards the acceptance aim. Leaps keep volume and can be reversed
// whatever force they follow, so with a stand-in only the end of a trajectory
// needs the exact density, and the chain is still exact.
func (w *worker) glide(k *kernel, kind moveKind, standIn Gradient, aim float64, walkers []*point, t *tally) {
	frames, ends := w.frame(k, walkers, kind == glidePart), w.spare(0, len(walkers))
	for len(w.paths) < len(walkers) {
		w.paths = append(w.paths, newPath(w.dim))
	}
	for i, p := range ends {
		copy(p.Z, walkers[i].Z)
	}
	w.steer(ends, k.Level.Beta, standIn, k.Whole)
	step, running := k.Dials[kind].step(), make([]int, len(walkers))
	for i, p := range ends {
		h := w.paths[i]
		factor, usual := w.jitter()
		h.launch(w, k.Level, frames.of(i), p, step*factor)
		running[i], h.usual, h.exactStart = i, usual, h.energy(k.Level, walkers[i])
	}
	leaps := max(1, int(min(angle(step)/step, maxLeaps)*(0.5+w.schedule.Float64())+w.schedule.Float64()))
	running = w.fly(k, standIn, ends, running, leaps)

	// A wall stops a trajectory whatever its step size, so it counts only a
	// little against that size.
	stopped := float64(len(walkers) - len(running))
	t.add(tally{Tries: stopped, Tests: stopped, Error: -0.1 * stopped})
	landed := make([]*point, len(running))
	for n, i := range running {
		h := w.paths[i]
		// The step size is tuned to the integrator's error, and not the stand-in's.
		logRatio := h.start - h.energy(k.Level, ends[i])
		if landed[n] = ends[i]; h.usual {
			t.test(chance(logRatio), aim)
		}
		if !(logRatio > -divergence) {
			t.Divergences++
		}
	}
	if standIn == nil {
		t.Cost += float64(gradientCost * (leaps + 1) * len(walkers))
	} else {
		t.Cost += (1 + float64(leaps+1)/standInsPerExact) * float64(len(walkers))
		w.evaluate(landed)
	}
	for _, i := range running {
		h := w.paths[i]
		w.settle(k, walkers[i], ends[i], h.exactStart-h.energy(k.Level, ends[i])+frames.logRatio(w, i, ends[i]), t)
	}
}

// fly advances the running paths, and returns those that never met a rejected point.
func (w *worker) fly(k *kernel, standIn Gradient, ends []*point, running []int, leaps int) []int {
	batch := make([]*point, 0, len(running))
	for range leaps {
		batch = batch[:0]
		for _, i := range running {
			w.paths[i].leap(ends[i])
			batch = append(batch, ends[i])
		}
		w.steer(batch, k.Level.Beta, standIn, k.Whole)
		running = slices.DeleteFunc(running, func(i int) bool { return ends[i].Like == impossible })
		for _, i := range running {
			w.paths[i].land(ends[i])
		}
	}
	return running
}
