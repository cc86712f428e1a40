package report

import (
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/report/chart"
)

func wavesAxis(waves []Wave) ([]float64, chart.Axis) {
	runs := lists.Map(waves, func(w Wave) float64 { return float64(w.Runs) })
	return runs, chart.Axis{Label: "simulator runs", Whole: true}.Covering(runs)
}

// wavesFigure shows the two numbers that say when an adaptive design may stop.
func wavesFigure(waves []Wave) chart.Figure {
	runs, axis := wavesAxis(waves)
	progress := func(title, unit string, x, y []float64) *chart.Panel {
		panel := &chart.Panel{Title: title, X: axis, Y: chart.Axis{Label: unit}.Covering(y, []float64{0})}
		panel.Y.Low = 0
		return panel.Add(chart.Line{X: x, Y: y, Color: chart.Blue, Width: 1.3}, chart.Dots{X: x, Y: y, Color: chart.Blue, Radius: 2.4})
	}
	panels := []*chart.Panel{
		progress("The emulator's part of the variance", "share", runs, lists.Map(waves, func(w Wave) float64 { return w.EmulatorShare })),
		progress("Movement of the posterior", "standard deviations", runs[1:], lists.Map(waves[1:], func(w Wave) float64 { return w.Shift })),
	}
	return chart.Grid{Columns: 2, Width: 240, Height: 140, Left: 50, Bottom: 38, Top: 24}.Figure(len(panels), func(i int) chart.Drawer { return panels[i] })
}

// narrowingFigure follows each parameter's interval from wave to wave.
func narrowingFigure(waves []Wave) chart.Figure {
	runs, axis := wavesAxis(waves)
	grid := chart.Grid{Columns: 5, Width: 118, Height: 84, Left: 42, Bottom: 36, Top: 28, Legend: bandLegend(false)}
	return grid.Figure(min(maxVariables, len(waves[0].Parameters)), func(j int) chart.Drawer {
		var band Band
		for _, w := range waves {
			q := w.Parameters[j]
			band = Band{append(band.Q05, q.Q05), append(band.Median, q.Median), append(band.Q95, q.Q95)}
		}
		return &chart.Panel{
			Title: waves[0].Parameters[j].label(), X: axis, Y: chart.Axis{}.Covering(band.Q05, band.Q95),
			Marks: append(ribbons(runs, Band{}, band), chart.Dots{X: runs, Y: band.Median, Color: chart.Blue, Radius: 1.8}),
		}
	})
}
