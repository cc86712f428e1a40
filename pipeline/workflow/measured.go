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

// Calibrated returns the parameters of the posterior, without their labels. They are all but the [Workflow.Unmeasured].
func (w *Workflow) Calibrated() []calibrate.Parameter {
	return slices.DeleteFunc(w.Parameters.Unlabelled(), w.unmeasured)
}

// Unmeasured returns the parameters that only systems without data have, and that the prior
// ties to no other. Their posterior is their prior, so they are left out of the sampling.
func (w *Workflow) Unmeasured() []calibrate.Parameter {
	return slices.DeleteFunc(w.Parameters.Unlabelled(), func(p calibrate.Parameter) bool { return !w.unmeasured(p) })
}

func (w *Workflow) unmeasured(p calibrate.Parameter) bool {
	needs := func(s *System) bool { return !slices.Contains(s.Without, p.Name) }
	constrains := func(condition string) bool { return slices.Contains(formula.Names(condition), p.Name) }
	return !slices.ContainsFunc(w.MeasuredSystems(), needs) && !w.inherits(p.Name) && !slices.ContainsFunc(w.Constraints, constrains) &&
		(w.Correlated == nil || !slices.Contains(w.Correlated.Parameters, p.Name))
}
