package sampler

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// blend is the move of the default method: a local move, with the cheapest
// gradient that works, and then perhaps a jump.
func blend(w *worker, k *kernel, walkers []*point, ts *tallies) {
	const waryShare = 0.25
	standIn, wary := k.standIn, k.Wary && w.schedule.Float64() < waryShare
	if k.Misled || wary {
		standIn = nil
	}
	// Where exact gradients have mixed badly, the density may have steps or kinks.
	if standIn == nil && (w.likeGradient == nil || wary && k.standIn == nil) {
		blendWithoutGradients(w, k, walkers, ts)
		return
	}
	kind := k.choose(w, glideWhole, glidePart)
	w.glide(k, kind, standIn, walkers, &ts[kind])
	w.maybeJump(k, walkers, ts)
}

func blendWithoutGradients(w *worker, k *kernel, walkers []*point, ts *tallies) {
	kind := k.choose(w, crankWhole, crankPart)
	w.crank(k, kind, walkers, &ts[kind])
	w.maybeJump(k, walkers, ts)
}

// choose picks between a move in the whole cloud's frame and one in the parts',
// favouring the one that travels further per evaluation.
func (k *kernel) choose(w *worker, whole, part moveKind) moveKind {
	const leastShare = 0.1
	if len(k.Parts.Parts) == 1 {
		return whole
	}
	share := 0.5
	if a, b := k.Dials[whole].Yield, k.Dials[part].Yield; a > 0 && b > 0 {
		share = min(max(a*a/(a*a+b*b), leastShare), 1-leastShare)
	}
	if w.schedule.Float64() < share {
		return whole
	}
	return part
}

// maybeJump jumps always if jumps travel as far per evaluation as local moves,
// and less often if not. With several parts they may be the only way between modes.
func (w *worker) maybeJump(k *kernel, walkers []*point, ts *tallies) {
	const leastRate, leastRateBetweenParts = 1.0 / 16, 1.0 / 4
	rate := 1.0
	if jumps := k.Dials[jumpMove].Yield; jumps > 0 {
		local := 0.0
		for _, d := range k.Dials[:jumpMove] {
			local = max(local, d.Yield)
		}
		if rate = max(jumps*jumps/(local*local), leastRate); len(k.Parts.Parts) > 1 {
			rate = max(rate, leastRateBetweenParts)
		}
	}
	if w.schedule.Float64() < rate {
		w.jump(k, walkers, &ts[jumpMove])
	}
}

// jump proposes independent draws from the mixture. It carries walkers between
// modes, in proportion to their true weights whatever the fitted ones.
func (w *worker) jump(k *kernel, walkers []*point, t *tally) {
	shape, proposals := newStudent(w.dim), w.spare(0, len(walkers))
	for _, p := range proposals {
		k.Jumps.draw(w, shape, w.vector(), p.Z)
	}
	w.evaluate(proposals)
	t.Cost += float64(len(walkers))
	for i, p := range proposals {
		w.settle(k, walkers[i], p, w.logWeight(k.Level, k.Jumps, shape, p)-w.logWeight(k.Level, k.Jumps, shape, walkers[i]), t)
	}
}

// logWeight returns the log ratio of the level's density to the mixture's.
func (w *worker) logWeight(l level, m *mixture, shape student, p *point) float64 {
	density := l.density(p)
	if density == impossible {
		return impossible
	}
	var s shares
	return density - m.logDensity(&s, shape, w.vector(), p.Z)
}

// crank is the Crank-Nicolson move y′ = y cos ε + s ξ sin ε, which leaves the
// frame's Student-t invariant (Grumitt et al. 2024). It needs no gradient, and
// unlike a random walk its step need not shrink as the dimension grows.
func (w *worker) crank(k *kernel, kind moveKind, walkers []*point, t *tally) {
	const aim = 0.35
	frames, proposals := w.frame(k, walkers, kind == crankPart), w.spare(0, len(walkers))
	reverse, step := make([]float64, len(walkers)), k.Dials[kind].step()
	for i, p := range proposals {
		y := w.vector()
		squared := frames.of(i).whiten(y, walkers[i].Z)
		factor, _ := w.jitter()
		sin, cos := math.Sincos(step * factor)
		floats.Scale(cos, y)
		sin *= frames.shape.scaleGiven(squared, w.rand)
		for j := range y {
			y[j] += sin * w.rand.NormFloat64()
		}
		frames.of(i).colour(p.Z, y)
		reverse[i] = frames.shape.logDensity(squared) - frames.shape.logDensity(dot(y, y))
	}
	w.evaluate(proposals)
	t.Cost += float64(len(walkers))
	for i, p := range proposals {
		logRatio := k.Level.density(p) - k.Level.density(walkers[i]) + reverse[i] + frames.logRatio(w, i, p)
		t.test(chance(logRatio), aim)
		w.settle(k, walkers[i], p, logRatio, t)
	}
}
