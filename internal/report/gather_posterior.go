package report

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/internal/rng"
	"github.com/emucal/emucal/pipeline/results"
)

// reportPosterior returns the draws with each parameter's summary and prior.
func reportPosterior(r *results.Folder, summary *results.Summary) (Posterior, error) {
	draws, err := r.Draws()
	if err != nil {
		return Posterior{}, err
	}
	declared := slices.Clone(r.Workflow.Parameters.List)
	for _, s := range r.Workflow.AllSystems() {
		data, err := r.Data(s)
		if err != nil {
			return Posterior{}, err
		}
		declared = append(declared, data.Nuisances()...)
	}
	tied, err := tiedPriorDraws(r)
	if err != nil {
		return Posterior{}, err
	}
	posterior := Posterior{Name: r.Workflow.Title, Draws: draws.Draws, Chains: draws.Chains, Walkers: draws.Walkers}
	for _, s := range summary.Parameters {
		own := declared[slices.IndexFunc(declared, func(p calibrate.Parameter) bool { return p.Name == s.Name })]
		p := reportParameter(own)
		p.Quantity, p.PriorText, p.PriorDraws = reportQuantity(s), describePrior(r, own), tied[s.Name]
		if p.PriorDraws == nil {
			if p.Prior, err = priorDensity(own); err != nil {
				return Posterior{}, err
			}
		}
		posterior.Parameters = append(posterior.Parameters, p)
	}
	return posterior, nil
}

func reportParameter(p calibrate.Parameter) Parameter {
	axis := p.Axis()
	return Parameter{Quantity: Quantity{Name: p.Name, Label: p.Label}, Low: axis.Low, High: axis.High, Log: axis.Log}
}

// priorDensity returns the prior of a parameter that is tied to no other.
func priorDensity(p calibrate.Parameter) (func(value float64) float64, error) {
	prior, err := calibrate.NewPrior([]calibrate.Parameter{p}, calibrate.Joint{})
	return func(value float64) float64 {
		const inside = 1e-9 // a density may be singular at an edge
		x, logDensity := []float64{min(1-inside, max(inside, p.Axis().ToUnit(value)))}, []float64{0}
		prior.LogPrior(logDensity, mat.NewDense(1, 1, x))
		return math.Exp(logDensity[0] - prior.LogJacobian(x))
	}, err
}

func correlated(r *results.Folder, name string) bool {
	return r.Workflow.Correlated != nil && slices.Contains(r.Workflow.Correlated.Parameters, name)
}

// tiedPriorDraws returns draws of the parameters whose marginal prior a
// constraint or a correlation may have changed.
func tiedPriorDraws(r *results.Folder) (map[string][]float64, error) {
	const enoughForACurve = 4000
	w := r.Workflow
	if w.Correlated == nil && len(w.Constraints) == 0 {
		return nil, nil
	}
	prior, err := calibrate.NewPrior(w.Parameters.List, w.Joint)
	if err != nil {
		return nil, err
	}
	sample, tied := prior.Sample(enoughForACurve, rng.Seed(w.Seed, "report")), map[string][]float64{}
	for j, p := range prior.Parameters() {
		// A name that is only part of another costs a rougher curve, not a wrong one.
		if correlated(r, p.Name) || strings.Contains(strings.Join(w.Constraints, " "), p.Name) {
			tied[p.Name] = mat.Col(nil, j, sample)
		}
	}
	return tied, nil
}

func describePrior(r *results.Folder, p calibrate.Parameter) string {
	shape := "uniform"
	switch d := p.Prior; {
	case correlated(r, p.Name):
		shape = "correlated normal"
	case d == nil:
		if p.Axis().Log {
			shape = "log-uniform"
		}
	case d.Normal != nil:
		shape = fmt.Sprintf("normal(%.4g, %.4g)", d.Normal.Mean, d.Normal.SD)
	case d.LogNormal != nil:
		shape = fmt.Sprintf("log-normal(%.4g, %.4g)", d.LogNormal.Mu, d.LogNormal.Sigma)
	case d.Beta != nil:
		shape = fmt.Sprintf("beta(%.4g, %.4g)", d.Beta.A, d.Beta.B)
	case d.Gamma != nil:
		shape = fmt.Sprintf("gamma(%.4g, %.4g)", d.Gamma.Shape, d.Gamma.Rate)
	default:
		shape = d.Flat
	}
	return fmt.Sprintf("%s on [%.6g, %.6g]", shape, p.Axis().Low, p.Axis().High)
}
