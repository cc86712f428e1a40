package sampler

import (
	"math"
)

// A kernel is everything that tunes the moves at one level. It is fitted to all
// populations together, so a mode that one has found is proposed to all, and it
// is frozen while draws are kept. Populations never exchange points.
type kernel struct {
	Level level
	Whole *gaussian
	Parts *mixture
	// Hot is the mixture at a lower β, where thin arms were wide and well filled.
	// A walker would stick in an arm that jumps seldom propose.
	Hot   mixture
	Found mixture  // modes that a hunt found, weighted relative to Parts
	Jumps *mixture // all of these, defended
	// Dials has one entry for each kind of move.
	Dials [moveKinds]dial
	// Near holds the points that the stand-in was made for; nil without one.
	Near       []float64
	Correction correction
	// Misled says that the stand-in is too far from the likelihood to steer by.
	Misled bool
	// Wary mixes in moves that ignore the stand-in, after a start that mixed badly.
	Wary bool
	// Intricate says that a quick fit of the mixture has proved poor.
	Intricate bool

	standIn Gradient
}

type moveKind int

const (
	glideWhole moveKind = iota // Hamiltonian, in the frame of the whole cloud
	glidePart                  // the same in the frame of a nearby part
	crankWhole                 // Crank-Nicolson, likewise
	crankPart
	jumpMove  // an independent draw from the mixture
	plainMove // the move that a method is named after
	moveKinds
)

// A dial is the step size of one kind of move, and how the move has been doing.
type dial struct {
	LogStep    float64
	Acceptance float64
	Cost       float64 // evaluations per walker
	Yield      float64 // travel per evaluation
}

func (d dial) step() float64 { return math.Exp(d.LogStep) }

// A tally sums up the moves of one kind.
type tally struct {
	Tries, Accepted float64
	// Travel sums |Δy|²/2d, which is 1 for a move to an independent point.
	Travel float64
	// Error sums the acceptance probabilities less the one that the step size
	// aims for, over Tests proposals.
	Error, Tests float64
	Cost         float64
	Divergences  int
}

type tallies [moveKinds]tally

func (t *tally) add(u tally) {
	*t = tally{t.Tries + u.Tries, t.Accepted + u.Accepted, t.Travel + u.Travel,
		t.Error + u.Error, t.Tests + u.Tests, t.Cost + u.Cost, t.Divergences + u.Divergences}
}

func (t *tally) test(probability, aim float64) {
	t.Error += probability - aim
	t.Tests++
}

func (ts *tallies) total() (sum tally) {
	for _, t := range ts {
		sum.add(t)
	}
	return sum
}

// A move advances the walkers of one population by one step that leaves the
// kernel's level invariant.
type move func(w *worker, k *kernel, walkers []*point, ts *tallies)

// A stride makes several steps of a move. It calls after with the walkers at each.
type stride func(w *worker, k *kernel, walkers []*point, ts *tallies, steps int, after func())

// repeat is the move's plain stride.
func (m move) repeat(w *worker, k *kernel, walkers []*point, ts *tallies, steps int, after func()) {
	for range steps {
		m(w, k, walkers, ts)
		after()
	}
}

// sweep applies a move to every population, and returns the summed tallies.
func (r *run) sweep(task func(i int, w *worker, ts *tallies)) *tallies {
	each := make([]tallies, r.Populations)
	r.each(func(i int, w *worker) { task(i, w, &each[i]) })
	var sum tallies
	for _, ts := range each {
		for kind, t := range ts {
			sum[kind].add(t)
		}
	}
	return &sum
}

// settle moves the walker to the proposal if the Metropolis test passes.
func (w *worker) settle(k *kernel, walker, proposal *point, logRatio float64, t *tally) {
	t.Tries++
	if w.accept(logRatio) {
		t.Accepted++
		t.Travel += k.Whole.solve(w.vector(), proposal.Z, walker.Z) / float64(2*w.dim)
		walker.set(proposal)
	}
}

// tune turns each step size towards its aim.
func (k *kernel) tune(ts *tallies) {
	const (
		gain      = 1.5
		memory    = 0.6 // of the running averages
		leastStep = -14 // in logarithm
	)
	for kind, t := range ts {
		if t.Tries == 0 {
			continue
		}
		d := &k.Dials[kind]
		if t.Tests > 0 {
			d.LogStep = min(max(d.LogStep+gain*t.Error/t.Tests, leastStep), math.Log(math.Pi/2))
		}
		kept := memory
		if d.Yield == 0 {
			kept = 0
		}
		d.Acceptance = kept*d.Acceptance + (1-kept)*t.Accepted/t.Tries
		d.Cost = max(t.Cost/t.Tries, 1)
		d.Yield = kept*d.Yield + (1-kept)*(t.Travel+1e-9)/max(t.Cost, 1)
	}
}

// refit fits the frames and the mixture to weighted points.
func (k *kernel) refit(points []*point, weights []float64) {
	const poorJumps = 0.3 // acceptance
	jumps := k.Dials[jumpMove]
	k.Intricate = k.Intricate || jumps.Yield > 0 && jumps.Acceptance < poorJumps
	k.Whole, k.Parts = newCloud(points, weights).fit(k.Intricate)
	k.assemble()
}

func (k *kernel) assemble() {
	const hotWeight = 0.3
	k.Jumps = k.Parts.defended(k.Whole)
	k.Jumps.include(k.Hot, hotWeight)
	k.Jumps.include(k.Found, 1)
}

// A framing is the frame that each walker moves in. Drawing part k with its
// share r_k(z) of the mixture is a Gibbs step on the density π(z) r_k(z), so the
// move that follows must accept with the further factor r_k(z′)/r_k(z).
type framing struct {
	kernel    *kernel
	shape     student
	parts     []int // nil when all walkers use the whole cloud's frame
	logShares []float64
}

func (w *worker) frame(k *kernel, walkers []*point, piecewise bool) framing {
	f := framing{kernel: k, shape: newStudent(w.dim)}
	if piecewise {
		f.parts, f.logShares = make([]int, len(walkers)), make([]float64, len(walkers))
		var s shares
		for i, p := range walkers {
			k.Parts.logDensity(&s, f.shape, w.vector(), p.Z)
			f.parts[i] = pick(s[:len(k.Parts.Parts)], w.rand)
			f.logShares[i] = s[f.parts[i]]
		}
	}
	return f
}

func (f framing) of(i int) *gaussian {
	if f.parts == nil {
		return f.kernel.Whole
	}
	return f.kernel.Parts.Parts[f.parts[i]]
}

// logRatio returns log r_k(z′)/r_k(z) for walker i.
func (f framing) logRatio(w *worker, i int, proposal *point) float64 {
	if f.parts == nil {
		return 0
	}
	var s shares
	f.kernel.Parts.logDensity(&s, f.shape, w.vector(), proposal.Z)
	return s[f.parts[i]] - f.logShares[i]
}

// jitter returns a factor for one walker's step size, and whether it is a usual
// one. Now and then it is far smaller, so that walkers get into and out of necks
// and thin arms that the tuned size cannot enter.
func (w *worker) jitter() (factor float64, usual bool) {
	const rare, smallest = 0.08, 0.02
	u := w.rand.Float64()
	if u < rare {
		return math.Pow(smallest, u/rare), false
	}
	return 0.8 + 0.4*u, true
}
