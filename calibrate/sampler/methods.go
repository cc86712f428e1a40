package sampler

import (
	"github.com/emucal/emucal/internal/lists"
)

type method struct {
	name  string
	start func() algorithm
	// limit is the most parameters that it can handle, or 0 for any, and why is the reason.
	limit int
	why   string
}

var methods = []method{
	{name: "auto", start: chains(autoConfig)},
	{name: "nuts", start: chains(nutsConfig)},
	{name: "hmc", start: chains(func(r *run) chainConfig { return localConfig(r, hamiltonian) })},
	{name: "metropolis", start: chains(func(r *run) chainConfig { return localConfig(r, metropolis) })},
	{name: "ensemble", start: chains(ensembleConfig)},
	{name: "tempering", start: func() algorithm { return &tempering{} }},
	{name: "slice", start: chains(func(r *run) chainConfig { return localConfig(r, sliceAlongAxes) })},
	{name: "smc", start: chains(smcConfig)},
	{name: "nested", start: func() algorithm { return &nested{} }},
	{"grid", func() algorithm { return &grid{} }, 5, "even 15 points along each would take over ten million evaluations"},
	{"importance", func() algorithm { return &importance{} }, 12, "the weights' variance grows exponentially with their number"},
	{"rejection", func() algorithm { return &rejection{} }, 8, "its acceptance rate falls exponentially with their number"},
	{name: "laplace", start: func() algorithm { return &laplace{} }},
	{name: "variational", start: func() algorithm { return &laplace{variationalSteps: 30} }},
	{name: "abc", start: func() algorithm { return &abc{} }},
}

// Methods returns the names of the methods, the default first.
func Methods() []string { return lists.Map(methods, func(m method) string { return m.name }) }

// A chainConfig is what sets one Markov chain method apart.
type chainConfig struct {
	annealing annealingConfig
	move      move
	walkers   int     // per population
	warmUp    float64 // the jump distance that walkers cover before the kernel's last fit
	// multiStep, unless nil, replaces repeated moves after warm-up, for at least minRoundSteps at a time.
	multiStep     multiStep
	minRoundSteps int
	// local says that the move cannot cross between modes.
	local bool
	// searchModes looks for modes that the annealing lost. refineSD samples past
	// the asked ESS while any parameter's sd is uncertain.
	searchModes, refineSD bool
	evidence              evidenceSource
}

type evidenceSource int

const (
	noEvidence evidenceSource = iota
	fromAnnealing
	fromBridge
)

// fewParameters is the dimension up to which particles can cover a prior densely.
const fewParameters = 8

// expensive reports whether the target is an emulator of many parameters, or one with a costly likelihood.
func (p *problem) expensive() bool { return p.approximable && (p.dim > fewParameters || p.costly) }

func fullAnnealing(r *run) annealingConfig {
	particles := 512
	if r.dim > fewParameters {
		particles = max(256, wholeBatches(4*r.dim))
	}
	return annealingConfig{particles: particles, move: compositeMove, jumpDistance: 1.2, approximate: true}
}

// essPerBatch is the ESS for which each population gets a batch of walkers.
const essPerBatch = 4000

func autoConfig(r *run) chainConfig {
	c := chainConfig{annealing: fullAnnealing(r), move: compositeMove, walkers: lanes, warmUp: 20,
		searchModes: true, refineSD: r.dim <= fewParameters && !r.costly, evidence: fromBridge}
	// An expensive emulator has a smooth posterior, and needs few particles. Elsewhere
	// more of them cost little, and help to find a narrow mode or a thin tail.
	if r.expensive() || r.costly {
		c.annealing.particles, c.annealing.jumpDistance, c.warmUp = max(6*lanes, wholeBatches(4*r.dim)), 0.5, 6
	}
	c.warmUp = max(c.warmUp, min(float64(r.ESS)/500, 60)) // a long run repays a better fit
	if r.expensive() {
		// A long run has more walkers, for more cores. They gather the same history in fewer steps.
		batches := min(max(r.ESS/essPerBatch, 1), c.annealing.particles/lanes)
		c.walkers, c.warmUp = batches*lanes, max(6, c.warmUp/float64(batches))
		c.move, c.annealing.move, c.annealing.surrogate = c.move.spread(), c.move.spread(), true
	}
	return c
}

// smcConfig spends its effort on the annealing, and then moves many particles for a few steps.
func smcConfig(r *run) chainConfig {
	c := chainConfig{annealing: fullAnnealing(r), move: compositeMove, walkers: 8 * lanes, evidence: fromAnnealing}
	c.annealing.particles, c.annealing.jumpDistance = max(1024, wholeBatches(32*r.dim)), 3
	return c
}

// localConfig is for a move that cannot cross between modes. A short annealing
// gives it a preconditioner, and starting points within the posterior's mass.
func localConfig(r *run, m move) chainConfig {
	c := chainConfig{annealing: autoConfig(r).annealing, move: m, walkers: lanes, warmUp: 4, local: true}
	c.annealing.surrogate = false // the walkers go on from the particles' exact likelihoods
	c.annealing.particles = min(c.annealing.particles, max(8*lanes, wholeBatches(4*r.dim)))
	c.annealing.jumpDistance = min(c.annealing.jumpDistance, 0.7)
	return c
}

// quick shortens a configuration for [Options.Quick]. With few parameters it
// keeps more particles, which are cheap there and find the modes.
func (c chainConfig) quick(r *run) chainConfig {
	c.annealing.particles = max(c.walkers, wholeBatches(r.dim/2))
	if r.dim <= fewParameters {
		c.annealing.particles = max(c.walkers, 4*lanes)
	}
	if r.expensive() { // so few particles give a mixture too poor to propose from
		c.annealing.move = trajectoryMove
	}
	c.annealing.jumpDistance, c.warmUp, c.evidence, c.searchModes, c.refineSD = 0.5, 2, noEvidence, r.searchModes, false
	return c
}
