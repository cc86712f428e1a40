package pipeline

import (
	"cmp"

	"go.uber.org/zap"

	"github.com/emucal/emucal/pipeline/workflow"
	"github.com/emucal/emucal/simulator"
	"github.com/emucal/emucal/simulator/campaign"
)

// defaultFolder is the results folder beside a workflow file.
const defaultFolder = "results"

// Options say how to run a workflow.
type Options struct {
	// Out is the results folder; by default, results/ beside the workflow file.
	Out string
	// Until is the last of the [results.Stages] to run; by default, all run.
	Until string
	// Jobs is the most simulator runs at once on this machine; by default, one a core.
	Jobs int
	// RetryFailed runs the simulator again where it failed before.
	RetryFailed bool
	// Rerun agrees to run the simulator anew after an edit has made finished runs unusable.
	Rerun bool
	// KeepRuns declares that the latest edit of the simulator changes none of its results.
	KeepRuns bool
	// Emucal is the path of the emucal program, which serves bundled simulators
	// and works on clusters. Without it, bundled simulators run in this process.
	Emucal string
	// Log gets a line for each stage that ran and, under a step's name, what
	// happens within that step. It may be nil.
	Log *zap.Logger
	// Progress may be nil. It may be called from any goroutine.
	Progress func(Progress)
}

// ResultsDir returns the results folder of a workflow.
func (o Options) ResultsDir(w *workflow.Workflow) string { return cmp.Or(o.Out, w.Path(defaultFolder)) }

// Logger returns Log, or a logger that discards everything.
func (o Options) Logger() *zap.Logger { return cmp.Or(o.Log, zap.NewNop()) }

// Campaign returns those of the options that concern simulator runs.
func (o Options) Campaign() campaign.Campaign {
	return campaign.Campaign{
		Setup: simulator.Setup{Emucal: o.Emucal}, Jobs: o.Jobs, Log: o.Logger(),
		RetryFailed: o.RetryFailed, Rerun: o.Rerun, KeepRuns: o.KeepRuns,
	}
}
