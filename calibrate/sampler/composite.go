package sampler

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/emucal/emucal/calibrate/sampler/internal/mixture"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/numeric"
)

// compositeMove is the move of the default method: one Hamiltonian or
// Crank-Nicolson step, then some independence proposals.
func compositeMove(w *worker, k *kernel, walkers []*point, stats *sweepStats) {
	const exactShare = 0.25 // of trajectories, after a restart
	approx := w.force(k)
	if k.Restarted && w.likeGradient != nil && w.schedule.Float64() < exactShare {
		approx = nil
	}
	kinds := []moveKind{hmcGlobal, hmcLocal, pcnGlobal, pcnLocal}
	switch {
	case approx == nil && w.likeGradient == nil:
		kinds = kinds[2:]
	case w.dim > fewParameters && !k.Restarted: // where moves without gradients rarely compete
		kinds = kinds[:2]
	}
	w.compositeStep(k, kinds, approx, walkers, stats)
}

// trajectoryMove is the Hamiltonian step of [compositeMove] alone.
func trajectoryMove(w *worker, k *kernel, walkers []*point, stats *sweepStats) {
	w.hmcStep(k, hmcGlobal, w.force(k), hmcTargetRate, walkers, &stats[hmcGlobal])
}

// force returns the approximation that trajectories follow, or nil for the likelihood on which they are accepted.
func (w *worker) force(k *kernel) Gradient {
	if k.Approximation.Poor || w.exact != nil {
		return nil
	}
	return k.Approximation.likelihood
}

const hmcTargetRate = 0.8

func compositeWithoutGradients(w *worker, k *kernel, walkers []*point, stats *sweepStats) {
	w.compositeStep(k, []moveKind{pcnGlobal, pcnLocal}, nil, walkers, stats)
}

// compositeStep makes a move of one of the kinds. The independence proposals that
// follow get up to as many evaluations, if they are as efficient. With several
// components they may be the only way between modes, so their least share is higher.
func (w *worker) compositeStep(k *kernel, kinds []moveKind, approx Gradient, walkers []*point, stats *sweepStats) {
	const minShare, minShareIfMultimodal = 0.04, 0.1
	targetRate, maxProposals := hmcTargetRate, 4.0
	if w.exact != nil { // on a surrogate a proposal costs nearly as much as a gradient
		targetRate, maxProposals = 0.85, 2
	}
	kind, best := w.chooseMove(k, kinds)
	step := func() {
		switch {
		case w.costly && w.schedule.IntN(2) == 0: // the sizes of a shared process make a funnel
			w.coordinateStep(k, walkers, &stats[otherMove])
		case kind == hmcGlobal || kind == hmcLocal:
			w.hmcStep(k, kind, approx, targetRate, walkers, &stats[kind])
		default:
			w.pcnStep(k, kind, walkers, &stats[kind])
		}
	}
	if w.exact != nil && w.schedule.IntN(2) == 0 { // a random order is reversible, as a transition needs
		defer step()
	} else {
		step()
	}
	proposals := 1.0
	if efficiency := k.Tuning[independence].Efficiency; efficiency > 0 {
		share := numeric.Clamp(efficiency*efficiency/(best*best), minShare, 1)
		if len(k.Mixture.Components)+len(k.Missed.Components) > 1 {
			share = max(share, minShareIfMultimodal)
		}
		proposals = min(share*max(k.Tuning[kind].Cost, 1), maxProposals)
	}
	for range int(proposals + w.schedule.Float64()) {
		w.independenceStep(k, walkers, &stats[independence])
	}
}

// chooseMove picks a kind, and returns the best efficiency among them. A kind not
// yet measured comes first. The others share the evaluations by their squared
// efficiencies. Each gets a least share, since it may be the only one to reach some region.
func (w *worker) chooseMove(k *kernel, kinds []moveKind) (kind moveKind, best float64) {
	minShare := 0.12 // relative to the best kind's
	if w.dim > fewParameters && !k.Restarted {
		minShare = 0.02 // an inefficient move reaches nothing in many dimensions
	}
	if len(k.Mixture.Components) == 1 {
		kinds = slices.DeleteFunc(kinds, func(kind moveKind) bool { return kind == hmcLocal || kind == pcnLocal })
	}
	for _, kind := range kinds {
		if k.Tuning[kind].Efficiency == 0 {
			return kind, 0
		}
		best = max(best, k.Tuning[kind].Efficiency)
	}
	logOdds := lists.Map(kinds, func(kind moveKind) float64 {
		t := k.Tuning[kind]
		return math.Log(max(t.Efficiency*t.Efficiency/(best*best), minShare) / t.Cost)
	})
	floats.AddConst(-floats.LogSumExp(logOdds), logOdds)
	return kinds[mixture.Pick(logOdds, w.schedule)], best
}
