package sampler

import "math"

// A move advances the walkers of one population by one step that leaves the
// kernel's level invariant.
type move func(w *worker, k *kernel, walkers []*point, stats *sweepStats)

// A multiStep makes several steps of a move, and calls afterStep with the walkers at each.
type multiStep func(w *worker, k *kernel, walkers []*point, stats *sweepStats, steps int, afterStep func())

func (m move) repeat(w *worker, k *kernel, walkers []*point, stats *sweepStats, steps int, afterStep func()) {
	for range steps {
		m(w, k, walkers, stats)
		afterStep()
	}
}

// Each kind of move has its own step size and statistics.
type moveKind int

const (
	hmcGlobal moveKind = iota // Hamiltonian, preconditioned by the global Gaussian
	hmcLocal                  // the same, by a nearby component of the mixture
	pcnGlobal                 // preconditioned Crank-Nicolson, likewise
	pcnLocal
	independence // a draw from the kernel's proposal
	transition   // several of the above on a surrogate
	otherMove    // that of metropolis, ensemble, slice or nuts, or along one coordinate
	moveKinds
)

// moveStats sums over the moves of one kind.
type moveStats struct {
	Tries, Accepted, Cost float64
	// JumpDistance is the squared jump distance |Δy|²/2d, which is 1 for a move to an independent point.
	JumpDistance float64
	// RateError is the acceptance probability less the target rate, over Observed proposals.
	RateError, Observed float64
	Divergences         int
}

func (s *moveStats) add(t moveStats) {
	*s = moveStats{s.Tries + t.Tries, s.Accepted + t.Accepted, s.Cost + t.Cost, s.JumpDistance + t.JumpDistance,
		s.RateError + t.RateError, s.Observed + t.Observed, s.Divergences + t.Divergences}
}

func (s *moveStats) observe(probability, targetRate float64) {
	s.RateError, s.Observed = s.RateError+(probability-targetRate), s.Observed+1
}

type sweepStats [moveKinds]moveStats

func (stats *sweepStats) add(other *sweepStats) {
	for kind, s := range other {
		stats[kind].add(s)
	}
}

// total sums the moves that the walkers made. Those within transitions were only proposals.
func (stats *sweepStats) total() (sum moveStats) {
	if stats[transition].Tries > 0 {
		return stats[transition]
	}
	for _, s := range stats {
		sum.add(s)
	}
	return sum
}

// sweep moves every population, and returns the summed statistics.
func (r *run) sweep(task func(i int, w *worker, stats *sweepStats)) *sweepStats {
	each, sum := make([]sweepStats, r.Populations), new(sweepStats)
	r.each(func(i int, w *worker) { task(i, w, &each[i]) })
	for i := range each {
		sum.add(&each[i])
	}
	return sum
}

// step makes the move once in every population, or as often as the kernel's surrogate transitions ask.
func (r *run) step(m move, k *kernel, populations [][]*point) *sweepStats {
	if k.SurrogateSteps > 0 {
		return r.surrogateTransition(m, k, populations, k.SurrogateSteps)
	}
	return r.sweep(func(i int, w *worker, stats *sweepStats) { m(w, k, populations[i], stats) })
}

func (w *worker) jumpDistance(k *kernel, from, to *point) float64 {
	return k.Global.SquaredDistance(w.y, to.Z, from.Z) / float64(2*w.dim)
}

// acceptOrReject moves the walker to the proposal if the Metropolis test passes.
func (w *worker) acceptOrReject(k *kernel, walker, proposal *point, logRatio float64, s *moveStats) {
	if s.Tries++; w.accept(logRatio) {
		s.Accepted, s.JumpDistance = s.Accepted+1, s.JumpDistance+w.jumpDistance(k, walker, proposal)
		walker.set(proposal)
	}
}

// metropolisHastings makes one update of each walker. The function propose stores
// walker i's proposal in z, and returns log q(walker | z)/q(z | walker). The step
// size is tuned towards targetRate, unless that is 0.
func (w *worker) metropolisHastings(precond preconditioning, walkers []*point, targetRate float64, s *moveStats, propose func(i int, z []float64) float64) {
	k, proposals, logQ := precond.kernel, w.scratch(0, len(walkers)), make([]float64, len(walkers))
	for i, p := range proposals {
		logQ[i] = propose(i, p.Z)
	}
	w.evaluate(proposals)
	s.Cost += float64(len(walkers))
	for i, p := range proposals {
		logRatio := k.Level.logDensity(p) - k.Level.logDensity(walkers[i]) + logQ[i] + precond.logRatio(w, i, p)
		if targetRate > 0 {
			s.observe(acceptProbability(logRatio), targetRate)
		}
		w.acceptOrReject(k, walkers[i], p, logRatio, s)
	}
}

// jitter returns a random factor for one walker's step size. A few are unusually
// small, so that walkers can enter and leave regions too narrow for the tuned size.
func (w *worker) jitter() (factor float64, usual bool) {
	const rare, smallest = 0.08, 0.02
	u := w.rand.Float64()
	if u < rare {
		return math.Pow(smallest, u/rare), false
	}
	return 0.8 + 0.4*u, true
}
