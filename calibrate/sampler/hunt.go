package sampler

import (
	"math"
	"slices"
)

// maxFound bounds the modes that a hunt adds to a mixture.
const maxFound = 4

// hunt looks for modes that annealing has lost, and has jumps propose them from
// now on. A mode far narrower than another has next to no weight while β is
// small, so no particle stays in it, but a climb from the prior still ends there.
func (a *annealer) hunt(r *run) {
	const (
		startsPerPopulation = 8
		mostSteps           = 40
		// A mode is lost if the posterior there stands this far above the mixture,
		// and matters if it has this share of the evidence, both in logarithm.
		uncovered, leastShare = 3, -6
	)
	k, logZ, shape := &a.Kernel, logMeanExp(a.LogEvidence), newStudent(r.dim)
	starts, _, ok := r.populate(lanes)
	if !ok {
		return
	}
	prior := newCloud(slices.Concat(starts...), nil).gaussian()
	frames := make([][startsPerPopulation]*gaussian, r.Populations)
	lost := func(w *worker, p *point) bool { return w.logWeight(posterior, k.Jumps, shape, p)-logZ > uncovered }
	r.each(func(i int, w *worker) {
		c := w.ascent(mostSteps)
		// Ground that the mixture covers leads to a mode that it has.
		c.arrived = func(p *point) bool { return math.Abs(w.logWeight(posterior, k.Jumps, shape, p)-logZ) < uncovered/2 }
		for n := range frames[i] {
			frames[i][n] = c.run(starts[i][n], prior)
		}
	})
	w := r.workers[0]
	for i := range frames {
		for n, frame := range frames[i] {
			if top := starts[i][n]; len(k.Found.Parts) < maxFound && lost(w, top) && posterior.density(top)+logMass(frame) > logZ+3*leastShare {
				frame = w.hessianFrame(w.hessianFrame(frame))
				if logShare := posterior.density(top) + logMass(frame) - logZ; logShare > leastShare {
					// Enough weight to be proposed often, and never most of it.
					k.Found.Parts, k.Found.LogWeights = append(k.Found.Parts, frame), append(k.Found.LogWeights, min(max(logShare, -2), 0))
					k.assemble()
				}
			}
		}
	}
}

// logMass is the logarithm of the integral of a gaussian whose peak is 1.
func logMass(g *gaussian) float64 { return g.LogDet + float64(len(g.Mean))*logSqrt2Pi }
