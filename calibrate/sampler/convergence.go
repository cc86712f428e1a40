package sampler

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/calibrate/sampler/internal/diagnostics"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/numeric"
	"github.com/emucal/emucal/internal/parallel"
)

// The thresholds that decide whether a run has converged, or warns.
const (
	// MaxRhat is the R-hat that every parameter must fall below (Vehtari et al. 2021).
	MaxRhat = 1.01
	// quickRhat is the older limit of Gelman and Rubin, which is enough for one of many repeated trials.
	quickRhat = 1.1
	// defaultESS gives means to 3% of the posterior's sd. Below minESS, R-hat and
	// the ESS are themselves unreliable.
	defaultESS, minESS = 1000, 100
	// Fewer than four populations cannot show that they disagree.
	minPopulations = 4
	// Well mixed draws of fewer than minDistinct values show the rounding of the
	// parameter, and not its posterior. With 32, rounding widens a normal by under 0.3%.
	minDistinct = 32
	// The default budget allows each effective sample this many evaluations: a
	// thousand times what the default method needs on an ordinary posterior.
	budgetPerSample = 10_000

	// The first check waits for firstDraws, in at least firstSteps steps. With few
	// parameters draws cost little beside the warm-up, so it waits for up to
	// firstDrawsIfCheap, which show a thin tail or a light mode better.
	firstDraws, firstDrawsIfCheap, firstDrawsIfExpensive = 2048, 8192, 1280
	firstSteps, firstStepsIfQuick                        = 16, 8
	// A converged run may multiply its cost by sdBudget to bring each sd within a
	// share 1/√ESS. The bulk ESS misses a long thin tail of little mass and much variance.
	sdBudget = 2

	// maxEnergyError is the error past which a trajectory has diverged, as in Stan.
	// Any divergence of hmc or nuts after warm-up is a warning.
	maxEnergyError = 1000

	// Above maxParetoK importance sampling is unreliable (Vehtari et al. 2024), unless
	// the ESS is evenWeights of the draws, when no few of them can dominate. A tail that
	// is still heavy after paretoDraws per effective sample will not improve.
	maxParetoK, evenWeights, paretoDraws = 0.7, 0.5, 1000

	// Nested sampling ends when the live points can add at most e⁻⁵, or 0.7%, to the evidence.
	logRemainingEvidence = -5
	// rejectionPilot draws are enough to tell an acceptance rate that is too low for any usual budget.
	rejectionPilot = 200_000
)

// Diagnose summarises any quantity computed from the draws, given one value per row of r.Draws.
func (r *Result) Diagnose(values []float64) Diagnostics {
	return r.layout(len(values)).Diagnose(values)
}

// layout describes so many of the draws. The default method's walkers share only a kernel, which is frozen.
func (r *Result) layout(draws int) diagnostics.Layout {
	l := diagnostics.NewLayout(draws, r.Chains, max(r.Walkers, 1))
	l.Independent = r.Method == "auto"
	return l
}

// newResult joins traces of equal length, and diagnoses every parameter.
func (r *run) newResult(chains []trace, walkers int) *Result {
	result := &Result{Method: r.Method, Chains: len(chains), Walkers: walkers, Thin: 1, Diagnostics: make([]Diagnostics, r.dim)}
	result.LogPrior = slices.Concat(lists.Map(chains, func(t trace) []float64 { return t.Prior })...)
	result.LogLikelihood = slices.Concat(lists.Map(chains, func(t trace) []float64 { return t.Like })...)
	result.Draws = mat.NewDense(len(result.LogPrior), r.dim, slices.Concat(lists.Map(chains, func(t trace) []float64 { return t.X })...))
	layout := result.layout(len(result.LogPrior))
	parallel.Each(r.dim, func(j int) { result.Diagnostics[j] = layout.Diagnose(mat.Col(nil, j, result.Draws)) })
	r.checkConvergence(result)
	return result
}

// checkConvergence sets Converged and Stop from the diagnostics.
func (r *run) checkConvergence(result *Result) {
	ess, rhat, limit := math.Inf(1), 0.0, MaxRhat
	if r.Quick {
		limit = quickRhat
	}
	r.Progress.Phase = "sampling"
	for j, d := range result.Diagnostics {
		// A low ESS explains few distinct values by itself. An undefined one does not.
		if distinctValues(result.Draws, j) < minDistinct && !(d.ESS < minESS) {
			result.Converged, result.unresolved = false, true
			result.Stop = fmt.Sprintf("the draws of sampled parameter %d take fewer than %d values, so its posterior is narrower than the rounding error of its range; narrow the range", j+1, minDistinct)
			return
		}
		ess, rhat = min(ess, d.ESS), max(rhat, d.Rhat)
	}
	r.Progress.ESS, r.Progress.Rhat = ess, rhat
	if ess >= float64(r.ESS) && rhat < limit {
		result.Converged, result.Stop = true, fmt.Sprintf("every parameter reached ESS %d with R-hat below %g", r.ESS, limit)
	} else {
		r.outOfBudget(result, "at ESS %.0f of %d and R-hat %.3f", ess, r.ESS, rhat)
	}
}

// distinctValues counts those of a column, up to minDistinct.
func distinctValues(draws *mat.Dense, j int) int {
	seen := map[float64]bool{}
	for i := 0; i < draws.RawMatrix().Rows && len(seen) < minDistinct; i++ {
		seen[draws.At(i, j)] = true
	}
	return len(seen)
}

func (r *run) outOfBudget(result *Result, when string, args ...any) {
	result.Converged, result.Stop = false, fmt.Sprintf("the budget of %d evaluations ran out ", r.Budget)+fmt.Sprintf(when, args...)
}

// final reports whether the run ends with this result, which may be nil.
func (r *run) final(result *Result) bool {
	return result != nil && (result.Converged || result.unresolved || r.budgetSpent())
}

// unfinished is the result of a run whose budget ended during warm-up: its particles as they are.
func (r *run) unfinished(populations [][]*point) *Result {
	if r.failure(nil) != nil {
		return nil
	}
	result := r.newResult(lists.Map(populations, trace{}.with), len(populations[0]))
	r.outOfBudget(result, "during warm-up, so the draws are not from the posterior")
	return result
}

// growth predicts by what factor the draws must grow before the next check can
// pass. Checks cost a sort per parameter, so they are few.
func (r *run) growth() float64 {
	const margin, least, most = 1.03, 1.1, 6
	const large, discount = 2, 0.8 // a large factor is uncertain, so check again a little earlier
	factor := margin * float64(r.ESS) / max(r.Progress.ESS, 1)
	if factor > large {
		factor *= discount
	}
	return numeric.Clamp(factor, least, most)
}

// errUnsuitable ends a run whose method turns out not to suit the posterior. It is
// no fault in the input, which [Options.Check] finds before anything is spent.
var errUnsuitable = errors.New("does not suit this posterior")

func (r *run) unsuitable(format string, args ...any) error {
	return fmt.Errorf("%s %w: %s\n  Use sampler.method: auto, or raise sampler.budget", r.Method, errUnsuitable, fmt.Sprintf(format, args...))
}
