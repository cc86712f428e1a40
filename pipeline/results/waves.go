package results

import (
	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/calibrate/adaptive"
	"github.com/emucal/emucal/internal/store"
)

// WavesFile holds the history of an adaptive design.
var WavesFile = store.JSONCodec[*Waves]("waves.json")

// Waves is the contents of [WavesFile].
type Waves struct {
	// Runs counts the training runs of all waves.
	Runs int `json:"runs"`
	// RelatedRuns counts those of each related simulator that the waves may run.
	RelatedRuns map[string]int `json:"related_runs,omitempty"`
	// PlacedBy has, for each adaptive wave, the state in which it was placed.
	PlacedBy []Wave `json:"placed_by"`
}

// Wave is the state of an adaptive design once a wave's runs are made.
type Wave struct {
	// Runs counts the training runs of all waves so far.
	Runs int `json:"runs"`
	// RelatedRuns is as in [Waves].
	RelatedRuns map[string]int `json:"related_runs,omitempty"`
	// EmulatorShare is the emulator's part of the likelihood's variance, at the posterior.
	EmulatorShare float64 `json:"emulator_share"`
	// Shift is the [adaptive.Shift] since the wave before, and nil for the first.
	Shift      *float64            `json:"shift"`
	Parameters []calibrate.Summary `json:"parameters"`
}

// State returns the state after these waves, given a calibration on their runs.
func (w *Waves) State(fit calibrate.Fit, parameters []calibrate.Summary) Wave {
	state := Wave{Runs: w.Runs, RelatedRuns: w.RelatedRuns, EmulatorShare: fit.EmulatorShare, Parameters: parameters}
	if n := len(w.PlacedBy); n > 0 {
		state.Shift = new(adaptive.Shift(w.PlacedBy[n-1].Parameters, parameters))
	}
	return state
}
