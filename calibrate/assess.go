package calibrate

import (
	"cmp"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/calibrate/sampler"
	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/lists"
)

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
// each term's fit to its data, and the edges of the prior.
func (p *Posterior) Assess(r *sampler.Result, seed uint64) (*Assessment, error) {
	a := &Assessment{Findings: p.convergence(r)}
	prior, posterior := p.Working(p.Sample(mostPredictions, seed)), p.Working(r.Draws)
	for _, b := range p.terms {
		n := min(max(predictedNumbers/len(b.columns), fewestPredictions), mostPredictions)
		fit, c, err := b.fit(thinned(prior, n), thinned(posterior, n), r.Method == "abc", seed)
		if err != nil {
			return nil, fmt.Errorf("predictive checks: %w", err)
		}
		findings := slices.Concat(b.outside(fit, c), b.curvature(fit, c.draws), fit.misfit(), fit.emulatorShare(), fit.failing())
		a.Findings = append(a.Findings, inSystem(fit.System, findings)...)
		fit.Observables = lists.Pick(fit.Observables, b.data.place)
		a.Fits = append(a.Fits, fit)
	}
	a.Findings = append(a.Findings, p.edges(prior, posterior)...)
	return a, nil
}

func inSystem(system string, findings []Finding) []Finding {
	for i := range findings {
		if system != "" {
			findings[i].Message = system + ": " + findings[i].Message
		}
	}
	return findings
}

func (p *Posterior) convergence(r *sampler.Result) []Finding {
	var findings []Finding
	if !r.Converged {
		byRhat := slices.MaxFunc(indices(len(p.free)), func(a, b int) int { return cmp.Compare(r.Diagnostics[a].Rhat, r.Diagnostics[b].Rhat) })
		byESS := slices.MinFunc(indices(len(p.free)), func(a, b int) int { return cmp.Compare(r.Diagnostics[a].ESS, r.Diagnostics[b].ESS) })
		findings = append(findings, Finding{Fail, "convergence",
			fmt.Sprintf("The sampler did not converge (%s): R-hat is %.3f for %s, and the ESS is %.0f for %s.",
				r.Stop, r.Diagnostics[byRhat].Rhat, p.free[byRhat].Name, r.Diagnostics[byESS].ESS, p.free[byESS].Name),
			"Do not quote these intervals. Raise sampler.budget, or try sampler.method auto or nested if the chains sit in different modes."})
	}
	for _, warning := range r.Warnings {
		findings = append(findings, Finding{Warn, "sampler", "The sampler warns: " + warning,
			"Cross-check with another sampler.method."})
	}
	return findings
}

const (
	// A posterior is crowded at an edge when half of it lies within crowded of
	// the range and of the prior's probability.
	crowded = 0.1
	// It is cut off there when its 10% quantile is less than cutOff times as far
	// from the edge as its median. The ratio is 0.15 for an exponential, 0.19 for
	// a normal that peaks at the edge, and 0.29 for one that peaks 1 sd inside.
	cutOff = 0.22
)

// edges finds parameters that the data push against an end of their range.
func (p *Posterior) edges(prior, posterior *mat.Dense) []Finding {
	sizes := map[string]bool{}
	for _, b := range p.terms {
		for which, size := range b.data.discrepancy.sizes {
			sizes[size.Name] = which != gpLength
		}
	}
	var pressed []string
	for j, parameter := range p.free {
		amplitude, isSize := sizes[parameter.Name]
		before, after := mat.Col(nil, j, prior), mat.Col(nil, j, posterior)
		slices.Sort(before)
		slices.Sort(after)
		median := quantile(after, 0.5)
		below, _ := slices.BinarySearch(before, median)
		share := float64(below) / float64(len(before))
		// No discrepancy, or a very smooth or rough one, is an answer like any other.
		switch {
		case !isSize && max(median, share) < crowded && quantile(after, 0.1) < cutOff*median:
			pressed = append(pressed, fmt.Sprintf("%s (lower edge, %g)", parameter.Name, parameter.Range[0]))
		case (!isSize || amplitude) && min(median, share) > 1-crowded && 1-quantile(after, 0.9) < cutOff*(1-median):
			pressed = append(pressed, fmt.Sprintf("%s (upper edge, %g)", parameter.Name, parameter.Range[1]))
		}
	}
	if pressed == nil {
		return nil
	}
	return []Finding{{Warn, "prior-edge", "The posterior is pressed against the end of the range of " + fault.List(pressed) + ".",
		"Widen the range and add runs there. If the edge is physical, quote a one-sided limit."}}
}
