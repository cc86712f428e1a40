package sampler

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

var (
	// meanAngle is the mean length of a trajectory. A quarter turn, π/2, takes a
	// Gaussian to an independent point; a little more suits the slower directions.
	meanAngle = 1.8
	// standInTrajectories is how many trajectories on the stand-in share one exact test.
	standInTrajectories = 2
	glideAim            = 0.8
)

const (
	maxLeaps = 48
	// divergence is the energy error past which a trajectory has blown up, as in Stan.
	divergence = 1000
	// gradientCost is that of an exact gradient, in exact values.
	gradientCost = 2
)

// A path is a Hamiltonian trajectory in a frame. The energy is split as
// ½|y|² + ½|p|² + U(y): the first two terms turn (y, p) in a circle, which is
// done exactly, and only the remainder U gives kicks (Shahbaba et al. 2014).
// So a Gaussian that the frame fits is integrated without error at any step size.
type path struct {
	frame          *gaussian
	y, p, force    []float64
	step, sin, cos float64
	start          float64 // the energy
	usual          bool    // whether the step size is the tuned one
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

func (h *path) energy(l level, at *point) float64 { return dot(h.p, h.p)/2 - l.density(at) }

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
	w.glide(k, glideWhole, nil, walkers, &ts[glideWhole])
}

// glide is Hamiltonian Monte Carlo for all walkers in lock step.
//
// With a stand-in it is a surrogate transition (Liu 2001): a few whole HMC steps
// on the stand-in's posterior π̃ are reversible for π̃, so accepting their end with
// probability min(1, π(z′)π̃(z) / π(z)π̃(z′)) leaves the exact π invariant.
func (w *worker) glide(k *kernel, kind moveKind, standIn Gradient, walkers []*point, t *tally) {
	frames, here := w.frame(k, walkers, kind == glidePart), w.spare(0, len(walkers))
	for i, p := range here {
		copy(p.Z, walkers[i].Z)
	}
	w.steer(here, k.Level.Beta, standIn, k.Whole)
	if standIn == nil {
		leaps := w.trajectory(k, k.Dials[kind].step(), frames, nil, here, t)
		t.Cost += float64(gradientCost * (leaps + 1) * len(here))
		for i, p := range here {
			w.conclude(k, walkers[i], p, frames.logRatio(w, i, p), t)
		}
		return
	}

	reverse, leaps := make([]float64, len(here)), 1
	for i, p := range here {
		reverse[i] = p.Like - walkers[i].Like
	}
	for range standInTrajectories {
		leaps += w.trajectory(k, k.Dials[kind].step(), frames, standIn, here, t)
	}
	for i, p := range here {
		reverse[i] -= p.Like
	}
	w.evaluate(here)
	t.Cost += (1 + float64(leaps)/standInsPerExact) * float64(len(here))
	for i, p := range here {
		w.conclude(k, walkers[i], p, k.Level.Beta*(p.Like+reverse[i])+frames.logRatio(w, i, p), t)
	}
}

// conclude is settle for a proposal that may not have left the walker.
func (w *worker) conclude(k *kernel, walker, proposal *point, logRatio float64, t *tally) {
	if floats.Equal(walker.Z, proposal.Z) {
		logRatio = impossible
	}
	w.settle(k, walker, proposal, logRatio, t)
}

// trajectory makes one HMC step from each of the steered points, replaces those
// that accept, and returns the number of leaps.
func (w *worker) trajectory(k *kernel, step float64, frames framing, standIn Gradient, here []*point, t *tally) int {
	leaps := max(1, int(min(meanAngle/step, maxLeaps)*(0.7+0.6*w.schedule.Float64())+w.schedule.Float64()))
	for len(w.paths) < len(here) {
		w.paths = append(w.paths, newPath(w.dim))
	}
	ends := w.spare(1, len(here))
	running, batch := make([]int, len(here)), make([]*point, 0, len(here))
	for i, p := range here {
		factor, usual := w.jitter()
		w.paths[i].launch(w, k.Level, frames.of(i), p, step*factor)
		running[i], w.paths[i].usual = i, usual
	}
	for range leaps {
		batch = batch[:0]
		for _, i := range running {
			w.paths[i].leap(ends[i])
			batch = append(batch, ends[i])
		}
		w.steer(batch, k.Level.Beta, standIn, k.Whole)
		kept := running[:0]
		for _, i := range running {
			h := w.paths[i]
			if ends[i].Like == impossible {
				// A wall stops a trajectory whatever its step size, so it
				// counts only a little against that size.
				t.test(glideAim-0.1, glideAim)
				continue
			}
			h.land(ends[i])
			kept = append(kept, i)
		}
		running = kept
	}
	for _, i := range running {
		h := w.paths[i]
		logRatio := h.start - h.energy(k.Level, ends[i])
		if !(logRatio > -divergence) {
			t.Divergences++
		}
		if h.usual {
			t.test(chance(logRatio), glideAim)
		}
		if w.accept(logRatio) {
			here[i], ends[i] = ends[i], here[i]
		}
	}
	return leaps
}
