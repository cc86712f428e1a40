// Package pipeline runs a workflow, and reopens its results.
//
//	design → simulate → reduce → train → validate → calibrate → report
//
// Each stage is made of steps, one or more for each system. A step is keyed by
// its settings, the contents of its inputs and its algorithm's version, and runs
// only when that key or one of its files has changed. Steps hand over their
// results through the files of the results folder alone, so a run that was
// interrupted and one that was not compute the same bytes.
package pipeline
