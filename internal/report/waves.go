package report

import (
	"cmp"
	"math"
	"slices"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/report/chart"
	"github.com/emucal/emucal/pipeline/results"
)

func wavesAxis(waves []results.Wave) ([]float64, chart.Axis) {
	runs := lists.Map(waves, func(w results.Wave) float64 { return float64(w.Runs) })
	return runs, chart.Axis{Label: "simulator runs", Whole: true}.Covering(runs)
}

// wavesFigure shows the two numbers that say when an adaptive design may stop.
func wavesFigure(waves []results.Wave) chart.Figure {
	runs, axis := wavesAxis(waves)
	progress := func(title, unit string, x, y []float64) *chart.Panel {
		panel := &chart.Panel{Title: title, X: axis, Y: chart.Axis{Label: unit}.Covering(y, []float64{0})}
		panel.Y.Low = 0
		return panel.Add(chart.Line{X: x, Y: y, Color: chart.Blue, Width: 1.3}, chart.Dots{X: x, Y: y, Color: chart.Blue, Radius: 2.4})
	}
	panels := []*chart.Panel{
		progress("The emulator's part of the variance", "share", runs, lists.Map(waves, func(w results.Wave) float64 { return w.EmulatorShare })),
		progress("Movement of the posterior", "standard deviations", runs[1:], lists.Map(waves[1:], func(w results.Wave) float64 { return *cmp.Or(w.Shift, new(math.NaN())) })),
	}
	return chart.Grid{Columns: 2, Width: 240, Height: 140, Left: 50, Bottom: 38, Top: 24}.Figure(len(panels), func(i int) chart.Drawer { return panels[i] })
}

func placeIn(w results.Wave, p calibrate.Summary) int {
	return slices.IndexFunc(w.Parameters, func(q calibrate.Summary) bool { return q.Name == p.Name })
}

// freeThroughout returns the parameters that every wave has.
func freeThroughout(parameters []calibrate.Summary, waves []results.Wave) []calibrate.Summary {
	return slices.DeleteFunc(slices.Clone(parameters), func(p calibrate.Summary) bool {
		return slices.ContainsFunc(waves, func(w results.Wave) bool { return placeIn(w, p) < 0 })
	})
}

// narrowingFigure follows each parameter's interval from wave to wave.
func narrowingFigure(waves []results.Wave, parameters []calibrate.Summary) chart.Figure {
	runs, axis := wavesAxis(waves)
	grid := chart.Grid{Columns: 5, Width: 118, Height: 84, Left: 42, Bottom: 36, Top: 28, Legend: style{}.keys("posterior", chart.Blue, posteriorLine)}
	return grid.Figure(min(maxVariables, len(parameters)), func(j int) chart.Drawer {
		bands := lists.Map(waves, func(w results.Wave) calibrate.Band {
			q := w.Parameters[placeIn(w, parameters[j])]
			return calibrate.Band{Q05: q.Q05, Median: q.Median, Q95: q.Q95}
		})
		low, middle, high := style{}.ends(bands)
		return &chart.Panel{
			Title: labelOf(parameters[j]), X: axis, Y: chart.Axis{}.Covering(low, high),
			Marks: append(style{}.ribbons(runs, nil, bands), chart.Dots{X: runs, Y: middle, Color: chart.Blue, Radius: 1.8}),
		}
	})
}
