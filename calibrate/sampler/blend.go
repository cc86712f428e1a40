package sampler

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/emucal/emucal/internal/linalg"
)

// blend is the move of the default method: one local move, then some jumps.
func blend(w *worker, k *kernel, walkers []*point, ts *tallies) {
	const exactShare = 0.25 // of a wary kernel's trajectories
	standIn := k.standIn
	if k.Misled || k.Wary && w.likeGradient != nil && w.schedule.Float64() < exactShare {
		standIn = nil
	}
	kinds := []moveKind{glideWhole, glidePart, crankWhole, crankPart}
	switch {
	case standIn == nil && w.likeGradient == nil:
		kinds = kinds[2:]
	case w.dim > fewParameters && !k.Wary: // where moves without gradients rarely compete
		kinds = kinds[:2]
	}
	w.mix(k, kinds, standIn, walkers, ts)
}

func blendWithoutGradients(w *worker, k *kernel, walkers []*point, ts *tallies) {
	w.mix(k, []moveKind{crankWhole, crankPart}, nil, walkers, ts)
}

// mix makes one of the local moves, and then jumps. These get up to as many
// evaluations as the local move, if they travel as far on each. With several
// parts they may be the only way between modes, and are never rare.
func (w *worker) mix(k *kernel, kinds []moveKind, standIn Gradient, walkers []*point, ts *tallies) {
	const leastEffort, leastEffortBetweenParts, mostJumps = 0.04, 0.1, 4
	kind, best := k.choose(w, kinds)
	if kind == glideWhole || kind == glidePart {
		const aim = 0.8
		w.glide(k, kind, standIn, aim, walkers, &ts[kind])
	} else {
		w.crank(k, kind, walkers, &ts[kind])
	}
	jumps := 1.0
	if yield := k.Dials[jumpMove].Yield; yield > 0 {
		effort := max(yield*yield/(best*best), leastEffort)
		if len(k.Parts.Parts)+len(k.Found.Parts) > 1 {
			effort = max(effort, leastEffortBetweenParts)
		}
		jumps = min(min(effort, 1)*max(k.Dials[kind].Cost, 1), mostJumps)
	}
	for range int(jumps + w.schedule.Float64()) {
		w.jump(k, walkers, &ts[jumpMove])
	}
}

// choose picks a move, and returns the best yield among them. One that is yet to
// be measured comes first. The others share the evaluations by their squared
// yields, but none starves: each may be the only one to reach some corner.
func (k *kernel) choose(w *worker, kinds []moveKind) (kind moveKind, best float64) {
	// Relative to the best move's. With many parameters a poor move is hopeless.
	leastEffort := 0.12
	if w.dim > fewParameters && !k.Wary {
		leastEffort = 0.02
	}
	if len(k.Parts.Parts) == 1 {
		kinds = slices.DeleteFunc(kinds, func(kind moveKind) bool { return kind == glidePart || kind == crankPart })
	}
	for _, kind := range kinds {
		if k.Dials[kind].Yield == 0 {
			return kind, 0
		}
		best = max(best, k.Dials[kind].Yield)
	}
	logOdds := make([]float64, len(kinds))
	for i, kind := range kinds {
		d := k.Dials[kind]
		logOdds[i] = math.Log(max(d.Yield*d.Yield/(best*best), leastEffort) / d.Cost)
	}
	floats.AddConst(-floats.LogSumExp(logOdds), logOdds)
	return kinds[pick(logOdds, w.schedule)], best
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
	// A jump forgets its start even where outliers make the frame's distances small.
	t.Travel = max(t.Travel, t.Accepted/2)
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
		reverse[i] = frames.shape.logDensity(squared) - frames.shape.logDensity(linalg.Dot(y, y))
	}
	w.evaluate(proposals)
	t.Cost += float64(len(walkers))
	for i, p := range proposals {
		logRatio := k.Level.density(p) - k.Level.density(walkers[i]) + reverse[i] + frames.logRatio(w, i, p)
		t.test(chance(logRatio), aim)
		w.settle(k, walkers[i], p, logRatio, t)
	}
}
