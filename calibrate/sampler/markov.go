package sampler

import (
	"fmt"
	"math"
	"slices"
)

// A recipe is what sets one Markov chain method apart.
type recipe struct {
	annealing annealing
	move      move
	walkers   int // per population
	// warmUp is how far walkers travel before the kernel's last fit.
	warmUp float64
	// local says that the move cannot cross between modes.
	local bool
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
	History []*point
	Travel  float64
	Sweeps  int
	Warm    bool
	Record  record
	// Patience is the number of steps after which chains that mix badly are tuned again.
	Patience int

	recipe func(r *run) recipe
}

func chains(recipe func(r *run) recipe) func() algorithm {
	return func() algorithm { return &markov{recipe: recipe} }
}

func (m *markov) advance(r *run) (*Result, error) {
	plan, k := m.recipe(r), &m.Annealer.Kernel
	switch {
	case m.Walkers == nil:
		if m.Annealer.advance(r, plan.annealing); m.Annealer.done(plan.annealing) {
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
	result := m.Record.extend(r, m.Walkers, func(i int, w *worker, ts *tallies) { plan.move(w, k, m.Walkers[i], ts) })
	if result == nil {
		return nil, nil
	}
	if !result.Converged && !r.spent() {
		m.reconsider(r, plan, result)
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

// recruit picks each population's walkers from its particles.
//
// For a move that crosses between modes they are a fair sample. A local move
// would keep whatever shares of the modes it began with, and populations would
// seem to agree. So each of its populations starts in one spot, as far as can be
// from the others', and R-hat shows whether they meet.
func (m *markov) recruit(r *run, plan recipe) {
	a := &m.Annealer
	m.History = cloneAll(slices.Concat(a.Particles...))
	var spots []*point
	y := make([]float64, r.dim)
	distance := func(p, q *point) float64 { return a.Kernel.Whole.solve(y, p.Z, q.Z) }
	for i, particles := range a.Particles {
		r.workers[i].rand.Shuffle(len(particles), func(a, b int) { particles[a], particles[b] = particles[b], particles[a] })
		if plan.local {
			spot := remotest(particles, spots, &a.Kernel, r.workers[i])
			spots = append(spots, spot)
			sortBy(particles, func(p *point) float64 { return distance(p, spot) })
		}
		m.Walkers = append(m.Walkers, particles[:plan.walkers:plan.walkers])
	}
	a.Particles = nil
}

// warmUp makes one sweep that tunes the step sizes. After plan.warmUp of travel
// it fits the kernel to all that it has seen, and tunes a little longer.
func (m *markov) warmUp(r *run, plan recipe) {
	const (
		spacing    = 0.5 // of the travel between positions kept
		lastSweeps = 6   // that tune the step sizes to the last fit
		patience   = 50  // sweeps per unit of travel, when the walkers barely move
	)
	k := &m.Annealer.Kernel
	ts := r.sweep(func(i int, w *worker, ts *tallies) { plan.move(w, k, m.Walkers[i], ts) })
	k.tune(ts)
	m.Annealer.Steps++
	if m.History == nil {
		m.Sweeps++
		m.Warm = m.Sweeps >= lastSweeps
		return
	}
	before := m.Travel
	m.Travel += min(max(ts.total().Travel/float64(r.Populations*plan.walkers), 1/float64(patience+2*r.dim)), 1)
	if math.Floor(m.Travel/spacing) > math.Floor(before/spacing) {
		m.History = append(m.History, cloneAll(slices.Concat(m.Walkers...))...)
	}
	if m.Travel >= plan.warmUp {
		m.refit(r, plan, m.History)
	}
}

func (m *markov) refit(r *run, plan recipe, points []*point) {
	k := &m.Annealer.Kernel
	if k.refit(points, nil); plan.annealing.standIn && !plan.local {
		k.approximate(r, points)
	}
	m.History, m.Sweeps, m.Warm = nil, 0, false
}

// reconsider starts again from a kernel fitted to the draws, if these mix far
// worse than the moves' travel promised: the walkers have then found something
// that the warm-up did not. Each start lasts four times as long as the one before.
func (m *markov) reconsider(r *run, plan recipe, result *Result) {
	const (
		firstPatience = 128
		letDown       = 12 // travel per effective sample; 2 is usual
		fitPoints     = 8192
	)
	kept := m.Record
	if kept.Steps < max(m.Patience, firstPatience) || r.cost() > r.Budget/4 ||
		r.Progress.ESS > float64(r.ESS)/3 || kept.Total.Travel < letDown*r.Progress.ESS {
		return
	}
	m.Annealer.Kernel.Wary = true
	m.refit(r, plan, r.points(result, fitPoints))
	m.Patience = 4 * kept.Steps
	m.Annealer.Steps += kept.Steps
	m.Record = record{}
}

// remotest returns a particle from the part of the mixture whose centre is
// farthest from the spots, among the parts that hold a fair number of them.
func remotest(particles, spots []*point, k *kernel, w *worker) *point {
	frames := w.frame(k, particles, true)
	members := make([]int, len(k.Parts.Parts))
	best, farthest := particles[0], 0.0
	for i, p := range particles {
		if members[frames.parts[i]]++; members[frames.parts[i]] != lanes/4 || len(spots) == 0 {
			continue
		}
		nearest := math.Inf(1)
		for _, spot := range spots {
			nearest = min(nearest, k.Whole.solve(w.vector(), frames.of(i).Mean, spot.Z))
		}
		if nearest > farthest {
			best, farthest = p, nearest
		}
	}
	return best
}

// sortBy sorts the points by a key that is computed once for each.
func sortBy(points []*point, key func(*point) float64) {
	order, original := make([]ranked, len(points)), slices.Clone(points)
	for i, p := range points {
		order[i] = ranked{key(p), i}
	}
	slices.SortStableFunc(order, byValue)
	for i, o := range order {
		points[i] = original[o.row]
	}
}
