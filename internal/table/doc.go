// Package table reads the files that users bring: designs, simulator outputs,
// measurements, covariances and parameter ranges.
//
// A file's format is told from its contents: delimited text, Arrow, JETSCAPE's
// tables or HEPData's. Columns join by name, never by position: exactly if they
// can, and otherwise without regard to case. No column that looks like an error is
// ignored. Every mistake in a file is a [fault.Input] with its line.
package table

// The limits are far above what an emulator can be trained on. They exist so
// that a wrong file is refused at once instead of filling the memory.
const (
	maxBytes   = 2 << 30
	maxColumns = 200_000
	maxRows    = 5_000_000
	maxCells   = 200_000_000
)
