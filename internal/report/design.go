package report

import (
	"fmt"
	"slices"

	"gonum.org/v1/plot/vg"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/report/chart"
	"github.com/emucal/emucal/internal/report/label"
	"github.com/emucal/emucal/pipeline/workflow"
)

// dotRadius keeps n dots in one panel apart.
func dotRadius(n int) vg.Length {
	switch {
	case n > 1000:
		return 0.7
	case n > 150:
		return 1.15
	}
	return 1.8
}

// projections returns the pairs of d parameters to draw: all of them if they are
// few, else enough for each parameter to appear.
func projections(d int) (pairs [][2]int) {
	if d > 4 {
		return lists.Generate((d+1)/2, func(i int) [2]int { return [2]int{2 * i, (2*i + 1) % d} })
	}
	for i := range d {
		for j := i + 1; j < d; j++ {
			pairs = append(pairs, [2]int{i, j})
		}
	}
	return pairs
}

const maxDesignRuns = 600 // of each kind

// firstWave counts the runs before any later wave, which an early stop may have left out.
func firstWave(s *workflow.System, runs int) int {
	if s.Design == nil || len(s.Design.Points) == 0 {
		return runs
	}
	return min(runs, s.Design.Points[0])
}

func designFigure(s system) chart.Figure {
	type kind struct {
		rows []int
		dots chart.Dots
	}
	var (
		kinds  []kind
		legend chart.Legend
	)
	runs := s.design.RawMatrix().Rows
	add := func(name string, rows []int, dots chart.Dots) {
		if len(rows) > 0 {
			kinds = append(kinds, kind{lists.Pick(rows, spaced(len(rows), maxDesignRuns)), dots})
			legend = append(legend, chart.Explain(fmt.Sprintf("%s (%d)", name, len(rows)), dots))
		}
	}
	all, radius := lists.Indices(runs), dotRadius(min(runs, maxDesignRuns))
	if first := firstWave(s.declared, runs); first < runs {
		add("first wave", all[:first], chart.Dots{Color: chart.Tint(chart.Grey, 0.7), Radius: radius})
		add("later waves", all[first:], chart.Dots{Color: dotColour, Radius: radius})
	} else {
		add("runs", all, chart.Dots{Color: chart.Tint(chart.Blue, 0.6), Radius: radius})
	}
	add("outliers", s.Emulator.WildRuns, chart.Dots{Color: chart.Ink, Radius: 2.4})
	add("failed", s.Emulator.FailedRuns, chart.Dots{Color: chart.Vermilion, Radius: 2.4, Crosses: true})

	// With one parameter, the run's number stands in for a second.
	const runNumber = -1
	varied := slices.DeleteFunc(slices.Clone(s.declared.Parameters), func(p calibrate.Parameter) bool { return p.Range == nil })
	pairs := projections(min(len(varied), maxVariables))
	if len(pairs) == 0 {
		pairs = [][2]int{{0, runNumber}}
	}
	values := func(j int, rows []int) []float64 {
		return lists.Map(rows, func(row int) float64 {
			if j == runNumber {
				return float64(row)
			}
			return s.design.At(row, j)
		})
	}
	axis := func(j int) chart.Axis {
		if j == runNumber {
			return chart.Axis{Label: "run", Whole: true}.Covering(values(j, all))
		}
		p := boundsOf(varied[j])
		return chart.Axis{Label: label.Or(varied[j].Label, varied[j].Name), Log: p.Log}.Covering(values(j, all), []float64{p.Low, p.High})
	}
	grid := chart.Grid{Columns: 5, Width: 130, Height: 130, Left: 56, Bottom: 46, Top: 8, Legend: legend}
	if len(pairs) <= 3 {
		grid.Width, grid.Height = 200, 200
	}
	return grid.Figure(len(pairs), func(i int) chart.Drawer {
		x, y := pairs[i][0], pairs[i][1]
		panel := &chart.Panel{X: axis(x), Y: axis(y)}
		for _, k := range kinds {
			k.dots.X, k.dots.Y = values(x, k.rows), values(y, k.rows)
			panel.Add(k.dots)
		}
		return panel
	})
}
