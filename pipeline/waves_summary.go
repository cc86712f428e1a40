package pipeline

import (
	"slices"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/calibrate/adaptive"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/report"
)

// Wave is the state of an adaptive design once a wave's runs are made.
type Wave struct {
	// Runs counts the training runs of all waves so far.
	Runs int `json:"runs"`
	// EmulatorShare is the emulator's part of the likelihood's variance, at the posterior.
	EmulatorShare float64 `json:"emulator_share"`
	// Shift is the [adaptive.Shift] since the wave before, and nil for the first.
	Shift      *float64            `json:"shift"`
	Parameters []calibrate.Summary `json:"parameters"`
}

func newWave(earlier []Wave, runs int, fit calibrate.Fit, parameters []calibrate.Summary) Wave {
	w := Wave{Runs: runs, EmulatorShare: fit.EmulatorShare, Parameters: parameters}
	if len(earlier) > 0 {
		w.Shift = new(adaptive.Shift(earlier[len(earlier)-1].Parameters, parameters))
	}
	return w
}

// waveHistory is the contents of waves.json.
type waveHistory struct {
	Runs     int    `json:"runs"`
	PlacedBy []Wave `json:"placed_by"`
}

// waveSummary lists the states that placed the waves and then, if there is a fit, the final one.
func (s *System) waveSummary(fit *calibrate.Fit, parameters []calibrate.Summary) ([]Wave, error) {
	if !s.results.has(s.file(wavesFile)) {
		return nil, nil
	}
	var h waveHistory
	if err := s.results.readJSON(s.file(wavesFile), &h); err != nil || fit == nil {
		return h.PlacedBy, err
	}
	return append(h.PlacedBy, newWave(h.PlacedBy, h.Runs, *fit, parameters)), nil
}

// waveSizes lists the waves that make up so many runs; an early stop leaves the last ones out.
func (s *System) waveSizes(runs int) (sizes []int) {
	for _, n := range slices.Concat(s.Design.Points, s.Design.Adaptive) {
		if runs -= n; runs >= 0 {
			sizes = append(sizes, n)
		}
	}
	return sizes
}

// reportWaves follows the parameters that were free in every wave.
func reportWaves(summary *Summary) []report.Wave {
	waves := lists.Map(summary.Waves, func(w Wave) report.Wave {
		shown := report.Wave{Runs: w.Runs, EmulatorShare: w.EmulatorShare}
		if w.Shift != nil {
			shown.Shift = *w.Shift
		}
		return shown
	})
	for _, p := range summary.Parameters {
		places := lists.Map(summary.Waves, func(w Wave) int {
			return slices.IndexFunc(w.Parameters, func(q calibrate.Summary) bool { return q.Name == p.Name })
		})
		for i := 0; i < len(waves) && !slices.Contains(places, -1); i++ {
			q := summary.Waves[i].Parameters[places[i]]
			q.Label = p.Label
			waves[i].Parameters = append(waves[i].Parameters, reportQuantity(q))
		}
	}
	return waves
}
