package sampler

import (
	"cmp"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

// A recipe is what sets one Markov chain method apart.
type recipe struct {
	annealing annealing
	move      move
	walkers   int // per population
	// stride replaces the repetition of the move while draws are kept, for at
	// least leastStride steps a round. It may be nil.
	stride      stride
	leastStride int
	// warmUp is how far walkers travel before the kernel's last fit.
	warmUp float64
	// local says that the move cannot cross between modes.
	local bool
	// hunt says to look for modes that the annealing lost.
	hunt bool
	// patient says to go on past the asked ESS while the spreads are uncertain.
	patient bool
	// evidence computes the log evidence at the end; nil for none.
	evidence func(m *markov, r *run, result *Result) *Evidence
	// divergences says that they are to be reported.
	divergences bool
}

// markov runs every Markov chain method: it anneals from the prior, warms up a
// few walkers of each population, then freezes the kernel and keeps their steps.
type markov struct {
	Annealer annealer
	Walkers  [][]*point
	// History holds positions from the warm-up, Travel its progress and Sweeps its length.
	History      []*point
	Travel       float64
	Sweeps       int
	Fitted, Warm bool
	Warps        []warp
	Record       record
	// Patience is the number of steps after which chains that mix badly are tuned again.
	Patience int
	// Sufficient is the run's cost when it first converged.
	Sufficient int64

	recipe func(r *run) recipe
}

func chains(recipe func(r *run) recipe) func() algorithm {
	return func() algorithm { return &markov{recipe: recipe} }
}

func (m *markov) advance(r *run) (*Result, error) {
	plan, k := m.recipe(r), &m.Annealer.Kernel
	if r.Rough {
		plan = plan.rough(r)
	}
	r.warps = m.Warps
	switch {
	case m.Walkers == nil:
		if m.Annealer.advance(r, plan.annealing); m.Annealer.done(plan.annealing) {
			if plan.hunt {
				m.Annealer.hunt(r)
			}
			m.recruit(r, plan)
		} else if r.spent() {
			return r.unfinished(m.Annealer.Particles), nil
		}
		return nil, nil
	case !m.Warm && !r.spent():
		k.prepare(r)
		m.warmUp(r, plan)
		return nil, nil
	}
	k.prepare(r)
	if plan.stride == nil {
		plan.stride = plan.move.repeat
	}
	m.Record.Pace = max(m.Record.Pace, plan.leastStride)
	result := m.Record.extend(r, m.Walkers, func(i int, w *worker, ts *tallies, steps int, after func()) {
		plan.stride(w, k, m.Walkers[i], ts, steps, after)
	})
	if result == nil {
		return nil, nil
	}
	if !result.Converged && !r.spent() {
		m.reconsider(r, plan, result)
		return nil, nil
	}
	if plan.patient && !r.spent() && m.awaitsSpreads(r, result) {
		return nil, nil
	}
	result.BurnIn = m.Annealer.Steps
	if n := m.Record.Total.Divergences; plan.divergences && n > 0 {
		result.Divergences = n
		result.Warnings = append(result.Warnings, fmt.Sprintf(
			"%d of %.0f trajectories diverged, so a narrow part of the posterior may be missed; compare with method: auto", n, m.Record.Total.Tries))
	}
	if plan.evidence != nil {
		result.Evidence = plan.evidence(m, r, result)
	}
	return result, nil
}

// awaitsSpreads reports whether a converged run should go on, for up to twice
// its cost so far, because some parameter's sd is known to worse than 1/√ESS. The
// bulk ESS does not see a long thin arm, which holds little mass and much variance.
func (m *markov) awaitsSpreads(r *run, result *Result) bool {
	if m.Sufficient = cmp.Or(m.Sufficient, r.cost()); r.cost() >= 2*m.Sufficient {
		return false
	}
	for j := range r.dim {
		squares := mat.Col(nil, j, result.Draws)
		floats.AddConst(-stat.Mean(squares, nil), squares)
		floats.Mul(squares, squares)
		if result.Diagnose(squares).MCSE/stat.Mean(squares, nil)/2 > 1/math.Sqrt(float64(r.ESS)) {
			m.Record.Check = m.Record.Steps * 3 / 2
			return true
		}
	}
	return false
}
