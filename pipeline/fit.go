package pipeline

import (
	"context"
	"fmt"
	"math"
	"strings"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/calibrate/fit"
	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/report"
	"github.com/emucal/emucal/internal/rng"
	"github.com/emucal/emucal/internal/store"
)

// BestFit is the maximum of the likelihood or of the posterior, with intervals.
type BestFit struct {
	// Estimator is "maximum likelihood" or "maximum a posteriori".
	Estimator string `json:"estimator"`
	*fit.Result
}

// Fit finds the maximum of the likelihood within the ranges and constraints, or
// with usePrior that of the posterior, and adds it to the report. Of o it uses Log.
func (r *Results) Fit(ctx context.Context, usePrior bool, options fit.Options, o Options) (*BestFit, error) {
	if r.Workflow.Sampler.Method == "abc" {
		return nil, fault.At(r.Dir(), 0, "the method abc has no likelihood to maximise").WithFix("Use an emulator and another method.")
	}
	best := &BestFit{Estimator: "maximum a posteriori"}
	options.Seed = rng.Seed(r.Workflow.Seed, "fit")
	err := r.withPosterior(ctx, func(p *calibrate.Posterior) (err error) {
		if !usePrior {
			best.Estimator = "maximum likelihood"
			if p, err = r.withFlatPrior(p); err != nil {
				return err
			}
		}
		best.Result, err = fit.Run(ctx, p, options)
		return err
	})
	if err != nil {
		return nil, err
	}
	var t store.Table
	t.Add("parameter", lists.Map(best.Parameters, func(e fit.Estimate) string { return e.Name }))
	t.Add("value", lists.Map(best.Parameters, func(e fit.Estimate) float64 { return e.Value }))
	for m, method := range fit.Methods {
		ends := func(e fit.Estimate) []float64 {
			if i := e.Intervals()[m]; i != nil {
				return []float64{i.Low, i.High}
			}
			return []float64{math.NaN(), math.NaN()}
		}
		t.Add(strings.ToLower(method), lists.Map(best.Parameters, ends))
	}
	r.keep(ctx, o, fitFile, t, best)
	return best, nil
}

// withFlatPrior keeps the ranges, the constraints and the nuisances' priors.
func (r *Results) withFlatPrior(p *calibrate.Posterior) (*calibrate.Posterior, error) {
	parameters := r.unlabelled()
	for i := range parameters {
		parameters[i].Prior = nil
	}
	prior, err := calibrate.NewPrior(parameters, calibrate.Joint{Constraints: r.Workflow.Constraints})
	if err != nil {
		return nil, err
	}
	return calibrate.NewPosterior(prior, p.Terms()...)
}

// Tables returns the fit and, if it was checked, the coverage, as text.
func (b *BestFit) Tables() []report.Table {
	const absent = "–"
	estimates := report.Table{
		Caption: fmt.Sprintf("The %s, at ln L = %.2f, with %.4g%% intervals", b.Estimator, b.LogLikelihood, 100*b.Level),
		Header:  append([]string{"parameter", "best fit", "sd"}, fit.Methods[:]...),
	}
	coverage := report.Table{
		Caption: fmt.Sprintf("Coverage in %d simulated data sets, ideally %.2f ± %.2f", b.Coverage, b.Level, math.Sqrt(b.Level*(1-b.Level)/float64(b.Coverage))),
		Header:  append([]string{"parameter"}, fit.Methods[:]...),
	}
	for _, e := range b.Parameters {
		show := report.Precise(e.Value, (e.Profile.High-e.Profile.Low)/3)
		row, covered := []string{e.Name, show(e.Value), absent}, []string{e.Name, absent, absent, absent}
		if e.OnBound {
			row[2] = "at bound"
		} else if e.SD != nil {
			row[2] = show(*e.SD)
		}
		for m, i := range e.Intervals() {
			if row = append(row, absent); i == nil {
				continue
			}
			if row[len(row)-1] = fmt.Sprintf("[%s, %s]", show(i.Low), show(i.High)); i.Coverage != nil {
				covered[1+m] = fmt.Sprintf("%.2f", *i.Coverage)
			}
		}
		estimates.Rows, coverage.Rows = append(estimates.Rows, row), append(coverage.Rows, covered)
	}
	if b.Coverage == 0 {
		return []report.Table{estimates}
	}
	return []report.Table{estimates, coverage}
}

func (r *Results) reportFit(contents *report.Report) error {
	var best BestFit
	_, err := r.recall(fitFile, &best)
	if best.Result != nil {
		contents.Fit, contents.FitFindings = best.Tables(), reportFindings(best.Findings)
	}
	return err
}
