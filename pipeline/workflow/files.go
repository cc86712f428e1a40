package workflow

import (
	"slices"

	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/table"
)

// These names let other modules build the settings that point to tables.
type (
	// Paths is a list of files.
	Paths = table.Paths
	// DataFiles is a list of files of measurements.
	DataFiles = table.DataFiles
	// DataFile is the Path of one, and names for the Groups of a HEPData table.
	DataFile = table.DataFile
	// Pair ties a JETSCAPE Prediction table to its data.
	Pair = table.Pair
	// Selection narrows the measurements by Groups, Observables, Exclude and X.
	Selection = table.Selection
)

// Inputs lists the workflow's tables of parameters, runs, measurements and rows to predict, as it names them.
func (w *Workflow) Inputs() (paths Paths) {
	if w.Parameters.Table != "" {
		paths = Paths{w.Parameters.Table}
	}
	for _, s := range w.systems {
		for _, t := range append(lists.Map(s.Relatives, func(r *System) *Tables { return r.Runs }), s.Runs, s.Validation) {
			if t != nil && t.Folders == nil {
				paths = slices.Concat(paths, Paths{t.Design}, t.Outputs, t.Errors)
			}
		}
		if s.Data != nil {
			paths = append(paths, s.Data.Covariance...)
			for _, file := range s.Data.File {
				paths = append(paths, file.Path)
			}
		}
	}
	return append(paths, w.PredictedFiles()...)
}
