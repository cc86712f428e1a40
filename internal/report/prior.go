package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/internal/report/chart"
	"github.com/emucal/emucal/internal/rng"
	"github.com/emucal/emucal/pipeline/results"
	"github.com/emucal/emucal/pipeline/workflow"
)

// parameter is a sampled quantity with its prior.
type parameter struct {
	calibrate.Summary
	bounds    chart.Axis // which may be infinite
	priorText string
	// priorDensity is that of the value, normalised. It is nil if there are priorDraws.
	priorDensity func(value float64) float64
	priorDraws   []float64
}

// readParameters returns the posterior's parameters, the nuisances among them.
func readParameters(f *results.Folder) (all []parameter, _ error) {
	summary, errSummary := f.Summary()
	earlier, errEarlier := results.Optional(f, results.PriorChecksFile)
	tied, err := tiedPriorDraws(f)
	if err = cmp.Or(errSummary, errEarlier, err); err != nil {
		return nil, err
	}
	declared, inherited := slices.Concat(f.Workflow.Parameters.List, earlier.Nuisances), slices.Concat(f.Workflow.Inherited(), earlier.Nuisances)
	for _, s := range f.Workflow.MeasuredSystems() {
		data, err := f.Data(s)
		if err != nil {
			return nil, err
		}
		declared = append(declared, data.Nuisances()...)
	}
	for _, s := range summary.Parameters {
		own := declared[slices.IndexFunc(declared, func(p calibrate.Parameter) bool { return p.Name == s.Name })].Narrowed()
		p := parameter{Summary: s, bounds: boundsOf(own), priorText: describePrior(f.Workflow, own), priorDraws: tied[s.Name]}
		if slices.ContainsFunc(inherited, func(p calibrate.Parameter) bool { return p.Name == s.Name }) {
			p.priorText = fmt.Sprintf("earlier posterior on [%.6g, %.6g]", own.Axis().Low, own.Axis().High)
		}
		if p.priorDraws == nil {
			if p.priorDensity, err = priorDensity(own); err != nil {
				return nil, err
			}
		}
		all = append(all, p)
	}
	return all, nil
}

func boundsOf(p calibrate.Parameter) chart.Axis {
	return chart.Axis{Low: p.Axis().Low, High: p.Axis().High, Log: p.Axis().Log}
}

// priorDensity returns the prior of a parameter that is tied to no other.
func priorDensity(p calibrate.Parameter) (func(value float64) float64, error) {
	prior, err := calibrate.NewPrior([]calibrate.Parameter{p}, calibrate.Joint{})
	return func(value float64) float64 {
		const inside = 1e-9 // a density may be singular at an edge
		x, logDensity := prior.Working(mat.NewDense(1, 1, []float64{value})).RawRowView(0), []float64{0}
		low, high := prior.Bounds()
		x[0] = min(high[0]-inside, max(low[0]+inside, x[0]))
		prior.LogPrior(logDensity, mat.NewDense(1, 1, x))
		return math.Exp(logDensity[0] - prior.LogJacobian(x))
	}, err
}

func correlated(w *workflow.Workflow, name string) bool {
	return w.Correlated != nil && slices.Contains(w.Correlated.Parameters, name)
}

// tiedPriorDraws returns draws of the parameters whose marginal prior a
// constraint, a correlation or an earlier analysis may have changed.
func tiedPriorDraws(f *results.Folder) (map[string][]float64, error) {
	const enoughForACurve = 4000
	w, tied := f.Workflow, map[string][]float64{}
	if w.Prior != nil {
		draws, err := results.Read(f, results.PriorFile)
		if err != nil {
			return nil, err
		}
		for j, name := range draws.Names {
			tied[name] = mat.Col(nil, j, draws.Draws)
		}
		return tied, nil
	}
	if w.Correlated == nil && len(w.Constraints) == 0 {
		return nil, nil
	}
	prior, err := calibrate.NewPrior(w.Parameters.List, w.Joint)
	if err != nil {
		return nil, err
	}
	sample := prior.Sample(enoughForACurve, rng.Seed(w.Seed, "report"))
	for j, p := range prior.Parameters() {
		// A name that is only part of another costs a rougher curve, not a wrong one.
		if correlated(w, p.Name) || strings.Contains(strings.Join(w.Constraints, " "), p.Name) {
			tied[p.Name] = mat.Col(nil, j, sample)
		}
	}
	return tied, nil
}

func describePrior(w *workflow.Workflow, p calibrate.Parameter) string {
	shape := "uniform"
	switch d := p.Prior; {
	case correlated(w, p.Name):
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
