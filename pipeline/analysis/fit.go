package analysis

import (
	"cmp"
	"context"
	"slices"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/calibrate/fit"
	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/formula"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/rng"
	"github.com/emucal/emucal/pipeline"
	"github.com/emucal/emucal/pipeline/results"
	"github.com/emucal/emucal/pipeline/workflow"
)

// Fit finds the maximum of the likelihood within the ranges and constraints, or with usePrior that of the posterior.
func Fit(ctx context.Context, f *results.Folder, usePrior bool, options fit.Options, o pipeline.Options) (*results.BestFit, error) {
	if f.Workflow.Sampler.Method == "abc" {
		return nil, fault.At(f.Dir(), 0, "the method abc has no likelihood to maximise").WithFix("Use an emulator and another method.")
	}
	best := &results.BestFit{Estimator: "maximum a posteriori"}
	progress, end := o.Track("fit")
	defer end()
	options.Seed, options.Progress = rng.Seed(f.Workflow.Seed, "fit"), progress
	err := WithPosterior(ctx, f, o, func(p *calibrate.Posterior) (err error) {
		if !usePrior {
			best.Estimator = "maximum likelihood"
			if p, err = withFlatPrior(f.Workflow, p); err != nil {
				return err
			}
		}
		best.Result, err = fit.Run(ctx, p, options)
		return err
	})
	if err != nil {
		return nil, err
	}
	keep(ctx, f, o, results.FitFile, best, "fit-")
	return best, nil
}

// withFlatPrior keeps the ranges, the workflow's own constraints and the nuisances' priors. It leaves
// out an earlier posterior, and the parameters that only this had.
func withFlatPrior(w *workflow.Workflow, p *calibrate.Posterior) (*calibrate.Posterior, error) {
	constraints := w.Region().Constraints
	needed := slices.Concat(lists.Map(constraints, formula.Names)...)
	for _, s := range w.MeasuredSystems() {
		needed = append(needed, lists.Map(s.Names(), func(name string) string { return cmp.Or(s.Rename[name], name) })...)
	}
	parameters := slices.DeleteFunc(w.Calibrated(), func(p calibrate.Parameter) bool { return !slices.Contains(needed, p.Name) })
	for i := range parameters {
		parameters[i].Prior = nil
	}
	prior, err := calibrate.NewPrior(parameters, calibrate.Joint{Constraints: constraints})
	if err != nil {
		return nil, err
	}
	return calibrate.NewPosterior(prior, p.Terms()...)
}
