package workflow

import (
	"slices"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/internal/formula"
)

// HasData reports whether any system has measurements.
func (w *Workflow) HasData() bool {
	return slices.ContainsFunc(w.systems, func(s *System) bool { return s.Data != nil })
}

// MeasuredSystems returns the systems that give the posterior its terms, in their order.
// The others are only predicted. In a workflow without any data it returns all.
func (w *Workflow) MeasuredSystems() []*System {
	return slices.DeleteFunc(slices.Clone(w.systems), func(s *System) bool { return s.Data == nil && w.HasData() })
}

// PredictedFiles lists the tables of `predict:`, the workflow's and then each system's own.
func (w *Workflow) PredictedFiles() Paths {
	files := slices.Clone(w.Predict)
	for _, s := range w.systems {
		if s.Name != "" {
			files = append(files, s.Predict...)
		}
	}
	return files
}

// Calibrated returns the parameters of the posterior, without their labels. They are all but the [Workflow.Unmeasured].
func (w *Workflow) Calibrated() []calibrate.Parameter {
	return slices.DeleteFunc(w.Parameters.Unlabelled(), func(p calibrate.Parameter) bool { return w.Unmeasured(p.Name) })
}

// Unmeasured reports whether only systems without data have a parameter, and the prior ties
// it to no other. Its posterior is then its prior, so it is left out of the sampling.
func (w *Workflow) Unmeasured(name string) bool {
	needs := func(s *System) bool { return !slices.Contains(s.Without, name) }
	constrains := func(condition string) bool { return slices.Contains(formula.Names(condition), name) }
	return !slices.ContainsFunc(w.MeasuredSystems(), needs) && !w.inherits(name) && !slices.ContainsFunc(w.Constraints, constrains) &&
		(w.Correlated == nil || !slices.Contains(w.Correlated.Parameters, name))
}
