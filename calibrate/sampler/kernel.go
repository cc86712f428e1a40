package sampler

import (
	"cmp"
	"math"
	"slices"

	"github.com/emucal/emucal/calibrate/sampler/internal/mixture"
	"github.com/emucal/emucal/internal/numeric"
)

// A kernel is everything that tunes the moves at one level. It is fitted to all
// populations together, so a mode that one has found is proposed to all. It is
// frozen while draws are kept.
type kernel struct {
	Level   level
	Global  *mixture.Gaussian
	Mixture *mixture.Mixture
	// Tempered is the mixture at a lower β, where thin tails were wide and well
	// sampled. Missed holds modes that annealing lost, weighted relative to Mixture.
	Tempered, Missed mixture.Mixture
	// Proposal joins all of these, for independence proposals.
	Proposal *mixture.Mixture
	Tuning   [moveKinds]moveTuning
	// Restarted says that a first start mixed poorly, so all kinds of move are used.
	Restarted bool
	// LookAhead says that a greedy fit of the mixture has proved poor.
	LookAhead     bool
	Approximation approximation
	// OnSurrogate says that the points hold approximate likelihoods, as they may in the warm-up.
	// Afterwards SurrogateSteps, unless it is 0, is the length of a surrogate transition.
	OnSurrogate    bool
	SurrogateSteps int
}

// refit fits the Gaussian and the mixture to weighted points.
func (k *kernel) refit(points []*point, weights []float64) {
	const poorAcceptance = 0.3
	t := k.Tuning[independence]
	k.LookAhead = k.LookAhead || t.Efficiency > 0 && t.Acceptance < poorAcceptance
	k.Global, k.Mixture = newSample(points, weights).Fit(k.LookAhead)
	k.buildProposal()
}

func (k *kernel) buildProposal() {
	const temperedWeight = 0.3
	k.Proposal = k.Mixture.Defensive(k.Global).Include(&k.Tempered, temperedWeight).Normalise().Include(&k.Missed, 1).Normalise()
}

// A moveTuning is the step size of one kind of move, with its recent performance.
type moveTuning struct {
	LogStep, Acceptance float64
	Cost                float64 // evaluations per walker
	Efficiency          float64 // jump distance per evaluation; 0 until it is measured
}

func (k *kernel) step(kind moveKind) float64 { return math.Exp(k.Tuning[kind].LogStep) }

// bestStep returns the tuning of the most efficient kind of move that has a step size.
func (k *kernel) bestStep() moveTuning {
	return slices.MaxFunc(k.Tuning[:independence], func(a, b moveTuning) int { return cmp.Compare(a.Efficiency, b.Efficiency) })
}

// tune moves each step size towards its target acceptance rate.
func (k *kernel) tune(stats *sweepStats) {
	const gain, minLogStep = 1.5, -14
	for kind, s := range stats {
		if s.Tries == 0 {
			continue
		}
		t := &k.Tuning[kind]
		if s.Observed > 0 {
			t.LogStep = numeric.Clamp(t.LogStep+gain*s.RateError/s.Observed, minLogStep, math.Log(math.Pi/2))
		}
		memory := 0.6 // of the running averages
		if t.Efficiency == 0 {
			memory = 0
		}
		t.Acceptance = memory*t.Acceptance + (1-memory)*s.Accepted/s.Tries
		t.Cost = max(s.Cost/s.Tries, 1)
		t.Efficiency = memory*t.Efficiency + (1-memory)*(s.JumpDistance+1e-9)/max(s.Cost, 1)
	}
}

// A preconditioning gives each walker the Gaussian that shapes its move: the
// global one, or a component k of the mixture drawn with its responsibility r_k(z).
// That draw is a Gibbs step on the density π(z) r_k(z), so the move that follows
// must be accepted with the further factor r_k(z′)/r_k(z).
type preconditioning struct {
	kernel     *kernel
	components []int // nil for the global Gaussian
	logR       []float64
}

func (w *worker) precondition(k *kernel, walkers []*point, local bool) preconditioning {
	c := preconditioning{kernel: k}
	if local {
		c.components, c.logR = make([]int, len(walkers)), make([]float64, len(walkers))
		for i, p := range walkers {
			logR := k.Mixture.LogResponsibilities(make([]float64, 0, mixture.MaxComponents), w.y, p.Z)
			c.components[i] = mixture.Pick(logR, w.rand)
			c.logR[i] = logR[c.components[i]]
		}
	}
	return c
}

func (c preconditioning) of(i int) *mixture.Gaussian {
	if c.components == nil {
		return c.kernel.Global
	}
	return c.kernel.Mixture.Components[c.components[i]]
}

// logRatio returns log r_k(z′)/r_k(z) for walker i.
func (c preconditioning) logRatio(w *worker, i int, proposal *point) float64 {
	if c.components == nil {
		return 0
	}
	return c.kernel.Mixture.LogResponsibilities(make([]float64, 0, mixture.MaxComponents), w.y, proposal.Z)[c.components[i]] - c.logR[i]
}
