// Package analysis makes the further analyses of a results folder.
//
// Closure, Sobol, Constraints and Fit store what they find in the folder and add
// it to the report; open the folder again to see it in the summary. Results that
// are out of date may be analysed, but nothing is stored, and no simulator run is spent on them.
package analysis

import (
	"context"
	"slices"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/store"
	"github.com/emucal/emucal/pipeline"
	"github.com/emucal/emucal/pipeline/internal/posterior"
	"github.com/emucal/emucal/pipeline/internal/publish"
	"github.com/emucal/emucal/pipeline/results"
	"github.com/emucal/emucal/pipeline/workflow"
)

// WithPosterior calls use with the posterior of the workflow's parameters and
// nuisances. Any simulator that it calls runs until use returns.
func WithPosterior(ctx context.Context, f *results.Folder, o pipeline.Options, use func(*calibrate.Posterior) error) error {
	from, err := source(f, o)
	if err != nil {
		return err
	}
	return from.With(ctx, use)
}

// source refuses results that would call a simulator which may no longer be the one calibrated.
func source(f *results.Folder, o pipeline.Options) (from posterior.Source, err error) {
	if slices.ContainsFunc(f.Workflow.AllSystems(), func(s *workflow.System) bool { return s.Emulator.None }) {
		err = requireCurrent(f)
	}
	return posterior.Source{Folder: f, Campaign: o.Campaign()}, err
}

func requireCurrent(f *results.Folder) error {
	if f.OutOfDate != "" {
		return fault.At(f.Dir(), 0, "no simulator run is spent on results that are out of date: %s", f.OutOfDate).WithFix("Run `emucal run` first.")
	}
	return nil
}

// keep stores an analysis. A folder that cannot be written costs a warning, since the caller has the result.
func keep[T any](ctx context.Context, f *results.Folder, o pipeline.Options, c store.Codec[T], v T, figures string) {
	if err := publish.Analysis(ctx, f, c, v, figures); err != nil {
		o.Logger().Warn("the result is not in the report: " + err.Error())
	}
}
