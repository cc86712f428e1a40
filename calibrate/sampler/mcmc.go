package sampler

import (
	"cmp"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/emucal/emucal/calibrate/sampler/internal/transform"
)

// mcmc runs every Markov chain method. It anneals from the prior and warms up a
// few walkers of each population. Then it freezes the kernel and records their steps.
type mcmc struct {
	Annealer annealer
	Walkers  [][]*point
	// History holds positions from the warm-up, and JumpDistance is its progress.
	// Sweeps counts from the kernel's last fit.
	History      []*point
	JumpDistance float64
	Sweeps       int
	Fitted       bool
	Marginals    []transform.Piecewise
	Recorder     recorder
	// RestartAfter is the number of steps after which chains that mix poorly are tuned again.
	RestartAfter      int
	CostAtConvergence int64

	config func(r *run) chainConfig
}

func chains(config func(r *run) chainConfig) func() algorithm {
	return func() algorithm { return &mcmc{config: config} }
}

func (m *mcmc) advance(r *run) (*Result, error) {
	// The final sweeps tune the step sizes to the last fit. Walkers that leave a surrogate need a few more to forget its errors.
	finalSweeps, exactSweeps := 6, 2
	c, a := m.config(r), &m.Annealer
	if r.Quick {
		c, finalSweeps, exactSweeps = c.quick(r), 2, 1
	}
	r.box.Marginals = m.Marginals
	if m.Walkers == nil {
		result := a.advance(r, c.annealing, c.searchModes)
		if a.done(c.annealing) {
			m.selectWalkers(r, c)
		}
		return result, nil
	}
	a.Kernel.restoreApproximation(r)
	if a.Kernel.OnSurrogate && (m.Sweeps == finalSweeps || a.Kernel.Approximation.Poor || r.budgetSpent()) {
		a.Kernel.leaveSurrogate(r, m.Walkers)
	}
	if a.Kernel.SurrogateSteps > 0 {
		finalSweeps += exactSweeps
	}
	if m.Sweeps < finalSweeps && !r.budgetSpent() {
		m.warmUp(r, c)
		return nil, nil
	}
	if k := &a.Kernel; k.SurrogateSteps > 0 && m.transitionsAccepted() < leastTransitions && !r.budgetSpent() {
		k.SurrogateSteps, k.Approximation.Poor = 0, true
		m.JumpDistance, m.Sweeps, m.Fitted = 0, 0, false
		a.Steps, m.Recorder = a.Steps+m.Recorder.Steps, recorder{}
		return nil, nil
	}
	m.Recorder.RoundSteps = max(m.Recorder.RoundSteps, c.minRoundSteps)
	result := m.Recorder.extend(r, m.Walkers, m.walk(r, c))
	if result != nil && !r.final(result) {
		m.restartIfSlow(r, c, result)
		return nil, nil
	}
	if result == nil || c.refineSD && result.Converged && m.needsBetterSD(r, result) {
		return nil, nil
	}
	result.BurnIn = a.Steps
	// A divergence matters only if no other kind of move can reach that region.
	if n := m.Recorder.Total.Divergences; c.local && n > 0 {
		result.Divergences = n
		result.Warnings = append(result.Warnings, fmt.Sprintf(
			"%d of %.0f trajectories diverged, so a narrow part of the posterior may be missed; compare with method: auto", n, m.Recorder.Total.Tries))
	}
	switch c.evidence {
	case fromAnnealing:
		result.Evidence = a.evidence(c.annealing)
	case fromBridge:
		result.Evidence = r.bridge(&a.Kernel, result, a.evidence(c.annealing))
	}
	return result, nil
}

// transitionsAccepted returns the share of the recorded transitions that were accepted, or before those, of the warm-up's.
func (m *mcmc) transitionsAccepted() float64 {
	if recorded := m.Recorder.Total; recorded.Tries > 0 {
		return recorded.Accepted / recorded.Tries
	}
	return m.Annealer.Kernel.Tuning[transition].Acceptance
}

// walk returns the steps after warm-up. The populations wait for each other only in surrogate transitions.
func (m *mcmc) walk(r *run, c chainConfig) walk {
	k := &m.Annealer.Kernel
	if c.multiStep == nil {
		c.multiStep = c.move.repeat
	}
	return func(steps int, afterStep func(int)) *sweepStats {
		if k.SurrogateSteps == 0 {
			return r.sweep(func(i int, w *worker, stats *sweepStats) {
				c.multiStep(w, k, m.Walkers[i], stats, steps, func() { afterStep(i) })
			})
		}
		// Chains that are thinned move little in a step, so two exact tests for each stored draw are enough.
		stats, span := new(sweepStats), max(1, 1<<m.Recorder.Halvings/2)
		for made := 0; made < steps; {
			joined := min(span-(m.Recorder.Steps+made)%span, steps-made)
			stats.add(r.surrogateTransition(c.move, k, m.Walkers, joined*k.SurrogateSteps))
			for i := range joined * len(m.Walkers) {
				afterStep(i % len(m.Walkers))
			}
			made += joined
		}
		return stats
	}
}

// needsBetterSD reports whether a converged run should go on, within sdBudget.
func (m *mcmc) needsBetterSD(r *run, result *Result) bool {
	if m.CostAtConvergence = cmp.Or(m.CostAtConvergence, r.cost()); r.cost() >= min(sdBudget*m.CostAtConvergence, r.Budget) {
		return false
	}
	for j := range r.dim {
		squares := mat.Col(nil, j, result.Draws)
		floats.AddConst(-stat.Mean(squares, nil), squares)
		floats.Mul(squares, squares)
		if result.Diagnose(squares).MCSE/stat.Mean(squares, nil)/2 > 1/math.Sqrt(float64(r.ESS)) {
			m.Recorder.NextCheck = m.Recorder.Steps * 3 / 2
			return true
		}
	}
	return false
}
