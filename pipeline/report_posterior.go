package pipeline

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/internal/report"
	"github.com/emucal/emucal/internal/rng"
)

// reportPosterior returns the draws with each parameter's summary and prior.
func (r *Results) reportPosterior(summary *Summary) (report.Posterior, error) {
	draws, err := r.Draws()
	if err != nil {
		return report.Posterior{}, err
	}
	declared := slices.Clone(r.Workflow.Parameters.List)
	for _, s := range r.Systems {
		data, err := s.ErrorModel()
		if err != nil {
			return report.Posterior{}, err
		}
		declared = append(declared, data.Nuisances()...)
	}
	tied, err := r.tiedPriorDraws()
	if err != nil {
		return report.Posterior{}, err
	}
	posterior := report.Posterior{Name: r.Workflow.Title, Draws: draws.Draws, Chains: draws.Chains, Walkers: draws.Walkers}
	for _, s := range summary.Parameters {
		own := declared[slices.IndexFunc(declared, func(p calibrate.Parameter) bool { return p.Name == s.Name })]
		p := reportParameter(own)
		p.Quantity, p.PriorText, p.PriorDraws = reportQuantity(s), r.describePrior(own), tied[s.Name]
		if p.PriorDraws == nil {
			if p.Prior, err = priorDensity(own); err != nil {
				return report.Posterior{}, err
			}
		}
		posterior.Parameters = append(posterior.Parameters, p)
	}
	return posterior, nil
}

func reportParameter(p calibrate.Parameter) report.Parameter {
	axis := p.Axis()
	return report.Parameter{Quantity: report.Quantity{Name: p.Name, Label: p.Label}, Low: axis.Low, High: axis.High, Log: axis.Log}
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

func (r *Results) correlated(name string) bool {
	return r.Workflow.Correlated != nil && slices.Contains(r.Workflow.Correlated.Parameters, name)
}

// tiedPriorDraws returns draws of the parameters whose marginal prior a
// constraint or a correlation may have changed.
func (r *Results) tiedPriorDraws() (map[string][]float64, error) {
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
		if r.correlated(p.Name) || strings.Contains(strings.Join(w.Constraints, " "), p.Name) {
			tied[p.Name] = mat.Col(nil, j, sample)
		}
	}
	return tied, nil
}

func (r *Results) describePrior(p calibrate.Parameter) string {
	shape := "uniform"
	switch d := p.Prior; {
	case r.correlated(p.Name):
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
