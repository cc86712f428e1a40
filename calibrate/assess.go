package calibrate

import (
	"context"
	"fmt"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/calibrate/check"
	"github.com/emucal/emucal/calibrate/sampler"
	"github.com/emucal/emucal/emulator"
	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/numeric"
)

// Finding is one thing that a user should know before trusting a result.
type Finding = check.Finding

// Level says how much a finding weighs.
type Level = check.Level

// The levels, from the lightest to the gravest. A note leaves the verdict at Pass.
const Pass, Note, Warn, Fail = check.Pass, check.Note, check.Warn, check.Fail

// Verdict returns Fail if any finding fails, or else Warn if any warns, or else Pass.
func Verdict(findings []Finding) Level { return check.Verdict(findings) }

// Assessment is what the checks of a posterior found.
type Assessment struct {
	// Fits has one entry for each term.
	Fits     []Fit     `json:"fits"`
	Findings []Finding `json:"findings"`
}

// The checks use mostPredictions draws, or as few as fewestPredictions to keep
// draws × observables near predictedNumbers.
const fewestPredictions, mostPredictions, predictedNumbers = 256, 1024, 2_000_000

// Assess checks a result of [Posterior.Calibrate]: the sampler's convergence,
// each term's fit to its data, the edges of the prior, the dependence on the
// emulators, and their scores.
func (p *Posterior) Assess(r *sampler.Result, seed uint64) (*Assessment, error) {
	a, err := p.assessDraws(r, seed)
	if err != nil {
		return nil, err
	}
	d, err := p.Dependence(context.Background(), r, seed)
	if err != nil {
		return nil, err
	}
	a.Findings = append(a.Findings, d.Findings()...)
	a.Findings = append(a.Findings, p.modelFindings(a.Fits)...)
	return a, nil
}

// modelFindings judges each term's model, given the terms' fits.
func (p *Posterior) modelFindings(fits []Fit) (findings []Finding) {
	for i, b := range p.terms {
		findings = append(findings, b.judge(&fits[i])...)
	}
	return findings
}

// assessDraws makes the checks that need the draws.
func (p *Posterior) assessDraws(r *sampler.Result, seed uint64) (*Assessment, error) {
	a := &Assessment{Findings: check.Sampling(r, names(p.free))}
	prior, posterior := p.Working(p.Sample(mostPredictions, seed)), p.Working(r.Draws)
	for _, b := range p.terms {
		n := min(max(predictedNumbers/len(b.columns), fewestPredictions), mostPredictions)
		fit, findings, err := b.fit(numeric.Thin(prior, n), numeric.Thin(posterior, n), r.Method == "abc", seed)
		if err != nil {
			return nil, fmt.Errorf("predictive checks: %w", err)
		}
		fit.Support = b.support(prior, posterior)
		a.Fits, a.Findings = append(a.Fits, fit), append(a.Findings, findings...)
	}
	a.Findings = append(a.Findings, check.Edges(p.edges(prior, posterior))...)
	return a, nil
}

// edges describes the ends of the ranges, given working points. It leaves out those
// that are answers like any other: no discrepancy, or a very smooth or rough one.
func (p *Posterior) edges(prior, posterior *mat.Dense) (edges []check.Edge) {
	isAmplitude := map[string]bool{}
	for _, b := range p.terms {
		for which, size := range b.data.discrepancy.sizes {
			isAmplitude[size.Name] = !b.data.discrepancy.isLength(which)
		}
	}
	low, high := p.Bounds()
	for j, parameter := range p.free {
		draws := mat.Col(nil, j, posterior)
		median := numeric.Median(draws)
		share := float64(floats.Count(func(u float64) bool { return u < median }, mat.Col(nil, j, prior))) / float64(linalg.Rows(prior))
		amplitude, isSize := isAmplitude[parameter.Name]
		if !isSize {
			edges = append(edges, check.Edge{
				Parameter: parameter.Name, Side: "lower", Value: parameter.Range[0], Tenth: numeric.Quantile(draws, 0.1) - low[j], Median: median - low[j], Prior: share,
			})
		}
		if !isSize || amplitude {
			edges = append(edges, check.Edge{
				Parameter: parameter.Name, Side: "upper", Value: parameter.Range[1], Tenth: high[j] - numeric.Quantile(draws, 0.9), Median: high[j] - median, Prior: 1 - share,
			})
		}
	}
	return edges
}

// EmulatorSummary says what an emulator is made of and how well it predicts runs that it has not seen.
type EmulatorSummary struct {
	emulator.Info
	// Validation is "held-out" or, without validation runs, "leave-one-out".
	Validation string  `json:"validation"`
	Tested     int     `json:"tested_runs"`
	NRMSE      float64 `json:"nrmse"`
	NMedAE     float64 `json:"nmedae"`
	Coverage90 float64 `json:"coverage90"`
	MedianPull float64 `json:"median_pull"`
}

// NewEmulatorSummary keeps the overall scores of a validation.
func NewEmulatorSummary(info emulator.Info, v emulator.Validation) EmulatorSummary {
	return EmulatorSummary{info, v.Method, len(v.Runs), v.NRMSE, v.NMedAE, v.Coverage90, v.MedianPull}
}

// summaryOf returns the scores that an emulator carries. Without any, it gives no findings.
func summaryOf(e emulator.Emulator) EmulatorSummary {
	if model, trained := e.(*emulator.Model); trained {
		return NewEmulatorSummary(model.Info(), model.Validation())
	}
	return EmulatorSummary{}
}

// Findings judges the emulator of the named system. The fit says how much its
// error matters, and is nil before calibration.
func (s EmulatorSummary) Findings(system string, fit *Fit) []Finding {
	e := check.Emulator{
		System: system, Runs: s.Runs + len(s.FailedRuns) + len(s.WildRuns), Failed: len(s.FailedRuns), Notes: s.Notes,
		Tested: s.Tested, NRMSE: s.NRMSE, NMedAE: s.NMedAE, Coverage90: s.Coverage90, MedianPull: s.MedianPull, BeyondThreshold: s.ThresholdRuns,
	}
	if fit != nil {
		e.Share, e.Support = fit.EmulatorShare, fit.Support
	}
	return e.Findings()
}
