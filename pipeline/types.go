package pipeline

import (
	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/report"
)

// These names let other modules use the internal types that this package takes and returns.
type (
	// InputError is a mistake in a user's file or setting, with its File, Line, Key,
	// Cause and Fix. Every package of the module reports bad input as a *InputError.
	InputError = fault.Input
	// Report is what the page shows. Its method HTML draws the page, and Files the figures.
	Report = report.Report
	// FigureOptions choose the Format, DPI, Parameters and Figures of a Report's Files.
	FigureOptions = report.Export
	// FigureFile is one of those files: its Name and Content.
	FigureFile = report.File
	// Table is text in Rows, under a Caption and a Header.
	Table = report.Table
)
