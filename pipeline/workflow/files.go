package workflow

import "github.com/emucal/emucal/internal/table"

// These names let other modules build the settings that point to tables.
type (
	// Paths is a list of files.
	Paths = table.Paths
	// DataFiles is a list of files of measurements.
	DataFiles = table.DataFiles
	// DataFile is the Path of one, and names for the Groups of a HEPData table.
	DataFile = table.DataFile
	// Selection narrows the measurements by Groups, Observables, Exclude and X.
	Selection = table.Selection
)
