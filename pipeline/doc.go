// Package pipeline takes a workflow through its steps.
//
//	design → simulate → reduce → train → validate → calibrate → report
//
// Each stage is made of steps, one or more for each system. A step runs only
// when its inputs or its files have changed. Steps hand over their results
// through the files of the results folder alone, so a run that was interrupted
// and one that was not compute the same bytes.
package pipeline

import (
	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/pipeline/results"
)

type (
	// Results is a results folder.
	Results = results.Folder
	// Summary is the outcome of a workflow.
	Summary = results.Summary
	// InputError is a mistake in a user's file or setting, with its File, Line, Key,
	// Cause and Fix. Every package of the module reports bad input as a *InputError.
	InputError = fault.Input
)
