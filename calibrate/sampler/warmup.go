package sampler

import (
	"math"
	"slices"
)

// recruit picks each population's walkers from its particles.
//
// For a move that crosses between modes they are a fair sample. A local move
// would keep whatever shares of the modes it began with, and populations would
// seem to agree. So each of its populations starts in one spot, as far as can be
// from the others', and R-hat shows whether they meet.
func (m *markov) recruit(r *run, plan recipe) {
	a := &m.Annealer
	if a.Kernel.Found.Parts == nil { // or else the particles are no fair sample
		m.History = cloneAll(slices.Concat(a.Particles...))
	}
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
	if m.Fitted {
		m.Sweeps++
		m.Warm = m.Sweeps >= lastSweeps
		return
	}
	before := m.Travel
	m.Travel += min(max(ts.total().Travel/float64(r.Populations*plan.walkers), 1/float64(patience+2*r.dim)), 1)
	if math.Floor(m.Travel/spacing) > math.Floor(before/spacing) {
		m.History = append(m.History, cloneAll(slices.Concat(m.Walkers...))...)
	}
	if m.Travel >= plan.warmUp && m.History != nil {
		m.refit(r, plan, m.History)
	}
}

func (m *markov) refit(r *run, plan recipe, points []*point) {
	k := &m.Annealer.Kernel
	// With few parameters the mixture follows any shape, and the frames of modes
	// that were found belong to unwarped coordinates.
	if r.dim <= fewParameters || k.Found.Parts != nil {
		k.refit(points, nil)
	} else {
		m.Warps = k.straighten(r.workers[0], points)
		r.warps = m.Warps
		for i, walkers := range m.Walkers {
			m.Walkers[i] = r.relocated(walkers)
		}
	}
	if plan.annealing.standIn && !plan.local {
		k.approximate(r, points)
	}
	m.History, m.Sweeps, m.Fitted, m.Warm = nil, 0, true, false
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
