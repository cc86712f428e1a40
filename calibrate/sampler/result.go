package sampler

import (
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/calibrate/sampler/internal/diagnostics"
)

// Result is what every method returns.
type Result struct {
	Method string `json:"method"`
	// Draws holds one equally weighted draw per row, chain after chain. A chain
	// is one independent population, and all have the same length. Within a
	// chain, row t·Walkers + w is step t of walker w.
	Draws   *mat.Dense `json:"-"`
	Chains  int        `json:"chains"`
	Walkers int        `json:"walkers"`
	// LogPrior and LogLikelihood belong to the rows of Draws. The method abc has
	// no likelihood, and leaves zeros.
	LogPrior      []float64 `json:"-"`
	LogLikelihood []float64 `json:"-"`

	// Diagnostics has one entry per parameter.
	Diagnostics []Diagnostics `json:"diagnostics"`
	// Evidence is nil for methods that give none.
	Evidence *Evidence `json:"log_evidence,omitempty"`
	// BurnIn counts the steps that each walker made before its first draw, and
	// Thin the steps from one draw to the next.
	BurnIn int `json:"burn_in"`
	Thin   int `json:"thin"`
	// Acceptance is the share of proposals accepted after burn-in.
	Acceptance float64 `json:"acceptance,omitempty"`
	// Divergences counts the trajectories of hmc and nuts that diverged after burn-in.
	Divergences int `json:"divergences"`
	// ParetoK is the tail index of the importance weights, for methods that have
	// them. Above 0.7 the weighted draws cannot be trusted.
	ParetoK *float64 `json:"pareto_k,omitempty"`
	// Tolerance is the distance that abc reached.
	Tolerance   float64     `json:"tolerance,omitempty"`
	Evaluations Evaluations `json:"evaluations"`

	// Converged says that every parameter reached the ESS with R-hat below
	// [MaxRhat]. Stop says in words why the run ended.
	Converged bool   `json:"converged"`
	Stop      string `json:"stop"`
	// Warnings are reasons to doubt a result even if it converged.
	Warnings []string `json:"warnings,omitempty"`

	// unresolved says that a parameter is stuck on a few values, which more draws will not change.
	unresolved bool
}

// Diagnostics says how well one quantity was sampled, in the fields ESS, TailESS,
// Rhat, Tau and MCSE. They are NaN if all its draws are equal, and otherwise finite.
type Diagnostics = diagnostics.Summary

// Evidence is the natural logarithm of ∫ prior × likelihood, with its standard error.
type Evidence struct {
	Value float64 `json:"value"`
	Error float64 `json:"error"`
}

// Evaluations counts the points at which the likelihood was computed.
type Evaluations struct {
	Exact       int64 `json:"exact"`       // the value alone, or one simulation
	Gradient    int64 `json:"gradient"`    // the value and its exact gradient
	Approximate int64 `json:"approximate"` // the approximate likelihood and its gradient
}

// Progress is a snapshot of a run.
type Progress struct {
	// Phase is "warm-up" or "sampling". ESS and Rhat are those of the worst
	// parameter at the latest check, and zero before the first. Both are finite.
	Phase       string
	ESS, Rhat   float64
	TargetESS   int
	Evaluations Evaluations
}

// Hooks connect a run to its surroundings. Any may be nil, and none changes the
// result. They are called on the goroutine that called [Run].
type Hooks struct {
	// Progress is called after every round of work.
	Progress func(Progress)
	// Save receives the run's state about twice a minute, and when it is
	// cancelled. An error ends the run.
	Save func(checkpoint []byte) error
	// Resume is the last state that Save received. The caller must make sure that
	// the target is the same. One that is damaged, or that belongs to other
	// options or another seed, is ignored: the run starts again, to the same result.
	Resume []byte
}

func (e Evaluations) plus(f Evaluations) Evaluations {
	return Evaluations{e.Exact + f.Exact, e.Gradient + f.Gradient, e.Approximate + f.Approximate}
}

// cost is what counts against the budget.
func (e Evaluations) cost() int64 { return e.Exact + e.Gradient + e.Approximate/approximatePerExact }

// approximatePerExact is how many approximate evaluations are taken to cost as
// much as an exact one. A measured time would make results depend on the machine.
const approximatePerExact = 10
