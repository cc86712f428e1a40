package report

import (
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/emucal/emucal/emulator"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/report/chart"
	"github.com/emucal/emucal/internal/report/label"
)

var (
	idealLine = chart.Line{Color: chart.Vermilion, Width: 0.9, Dashed: true}
	dotColour = chart.Tint(chart.Blue, 0.85)
)

func diagonal(axis chart.Axis) chart.Line {
	line := idealLine
	line.X, line.Y = []float64{axis.Low, axis.High}, []float64{axis.Low, axis.High}
	return line
}

func relabel(axis chart.Axis, text string) chart.Axis {
	axis.Label = text
	return axis
}

// normalHistogram compares values with the standard normal distribution.
func normalHistogram(name string, values []float64) *chart.Panel {
	const reach = 5
	bins := 20
	if len(values) > 500 {
		bins = 40
	}
	x, y := histogram(values, -reach, reach, bins)
	normal := idealLine
	normal.X = floats.Span(make([]float64, 61), -reach, reach)
	normal.Y = lists.Map(normal.X, distuv.UnitNormal.Prob)
	return &chart.Panel{
		X: chart.Axis{Label: name, Low: -reach, High: reach}, Y: chart.Axis{Label: "density", High: 1.08 * max(0.4, floats.Max(y))},
		Marks: []chart.Mark{chart.Between(x, make([]float64, len(x)), y, posteriorFill), normal},
	}
}

// pooled returns a sample of the validation's entries: truth and prediction in
// units of each observable's spread, and the sorted residuals in units of the
// predicted error.
func pooled(e emulator.Validation) (truth, predicted, residuals []float64) {
	const maxObservables, maxEntries = 200, 12000
	runs, m := e.Truth.Dims()
	columns := spaced(m, maxObservables)
	rows := spaced(runs, maxEntries/len(columns))
	for _, j := range columns {
		mean, sd := stat.MeanStdDev(sortedFinite(lists.Map(rows, func(i int) float64 { return e.Truth.At(i, j) })), nil)
		for _, i := range rows {
			truth, predicted = append(truth, (e.Truth.At(i, j)-mean)/sd), append(predicted, (e.Mean.At(i, j)-mean)/sd)
			residuals = append(residuals, (e.Truth.At(i, j)-e.Mean.At(i, j))/e.SD.At(i, j))
		}
	}
	return truth, predicted, sortedFinite(residuals)
}

func validationFigure(e emulator.Validation) chart.Figure {
	truth, predicted, residuals := pooled(e)
	panels := []func() *chart.Panel{
		func() *chart.Panel {
			shown := spaced(len(truth), 2500)
			x, y := lists.Pick(truth, shown), lists.Pick(predicted, shown)
			axis := chart.Axis{Label: "true, standardised"}.Covering(x, y)
			dots := chart.Dots{X: x, Y: y, Color: dotColour, Radius: dotRadius(len(x))}
			return &chart.Panel{Title: "Predicted against true", X: axis, Y: relabel(axis, "predicted"), Marks: []chart.Mark{dots, diagonal(axis)}}
		},
		func() *chart.Panel {
			panel := normalHistogram("(true − predicted) / σ", residuals)
			panel.Title = "Residuals"
			return panel
		},
		func() *chart.Panel { return quantilePanel(residuals) },
		func() *chart.Panel {
			sizes := sortedFinite(lists.Map(residuals, math.Abs))
			panel := coveragePanel("Coverage")
			return panel.Add(coverageCurve(sizes, func(level float64) float64 { return distuv.UnitNormal.Quantile((1 + level) / 2) }))
		},
	}
	grid := chart.Grid{Columns: 4, Width: 152, Height: 152, Left: 48, Bottom: 38, Top: 22, Legend: chart.Legend{chart.Explain("ideal", idealLine)}}
	return grid.Figure(len(panels), func(i int) chart.Drawer { return panels[i]() })
}

// quantilePanel is a QQ plot of sorted values, with points as dense in the tails as in the middle.
func quantilePanel(sorted []float64) *chart.Panel {
	const steps = 120
	dots := chart.Dots{Color: dotColour, Radius: 1.5}
	n := float64(len(sorted))
	for step, last := 0, -1; step <= steps && n > 0; step++ {
		if i := int(n * distuv.UnitNormal.CDF(9*(float64(step)/steps-0.5))); i != last {
			dots.X, dots.Y, last = append(dots.X, distuv.UnitNormal.Quantile((float64(i)+0.5)/n)), append(dots.Y, sorted[i]), i
		}
	}
	x := chart.Axis{Label: "normal quantile"}.Covering(dots.X)
	return &chart.Panel{Title: "QQ plot", X: x, Y: chart.Axis{Label: "residual"}.Covering(dots.X, dots.Y), Marks: []chart.Mark{dots, diagonal(x)}}
}

func coveragePanel(title string) *chart.Panel {
	axis := chart.Axis{Label: "stated probability", High: 1}
	return &chart.Panel{Title: title, X: axis, Y: relabel(axis, "share inside the interval"), Marks: []chart.Mark{diagonal(axis)}}
}

// coverageCurve gives, for each stated probability, the share of the sorted
// distances that lie within that interval's half-width.
func coverageCurve(distances []float64, halfWidth func(level float64) float64) chart.Line {
	levels := floats.Span(make([]float64, 51), 0, 1)
	return chart.Line{X: levels, Color: chart.Blue, Width: 1.4, Y: lists.Map(levels, func(level float64) float64 {
		return float64(sort.SearchFloat64s(distances, halfWidth(level)+1e-12)) / float64(len(distances))
	})}
}

// scoresFigure shows the accuracy of each observable, and the components' variance.
// Observables stand in the order of the data, if there are any, like their pulls.
func scoresFigure(s system) chart.Figure {
	type score = emulator.ObservableScore
	all, places := slices.Clone(s.validation.Observables), spaced(len(s.validation.Observables), 1000)
	if s.Fit != nil {
		row := lists.Places(lists.Map(s.Fit.Observables, nameOf))
		lists.SortBy(all, func(o score) float64 { return float64(row[o.Name]) })
	}
	shown := lists.Pick(all, places)
	x, axis := slots(lists.Map(shown, func(o score) string { return o.Name }), places)
	scores := func(title, name string, of func(score) float64, ends ...float64) *chart.Panel {
		values := lists.Map(shown, of)
		dots := chart.Dots{X: x, Y: values, Color: dotColour, Radius: dotRadius(len(x))}
		return &chart.Panel{Title: title, X: axis, Y: chart.Axis{Label: name}.Covering(values, ends), Marks: []chart.Mark{dots}}
	}
	ideal := idealLine
	ideal.X, ideal.Y = []float64{axis.Low, axis.High}, []float64{0.9, 0.9}
	panels := []*chart.Panel{
		scores("Error of each observable", "RMS error / spread", func(o score) float64 { return o.NRMSE }, 0),
		scores("Coverage of each observable", "share inside 90% interval", func(o score) float64 { return o.Coverage90 }, 0.7, 1).Add(ideal),
	}
	explained := lists.Map(s.Emulator.Processes, func(c emulator.Component) float64 { return s.Emulator.Explained[c.Index] })
	if k := len(explained); k > 0 {
		components, total := counting(1, k), floats.CumSum(make([]float64, k), explained)
		panels = append(panels, &chart.Panel{
			Title: "Explained variance",
			X:     chart.Axis{Label: "principal component", Whole: true, Low: 0.3, High: float64(k) + 0.7}, Y: chart.Axis{Label: "each, and cumulative", High: 1.03},
			Marks: []chart.Mark{
				chart.Level(1, true), chart.Bars(components, nil, explained, 0.75, posteriorFill),
				chart.Line{X: components, Y: total, Color: chart.Blue, Width: 1.1}, chart.Dots{X: components, Y: total, Color: chart.Blue, Radius: 1.8},
			},
		})
	}
	grid := chart.Grid{Columns: 3, Width: 220, Height: 130, Top: 24}
	if len(axis.Names) > 15 { // room for every name
		grid.Columns, grid.Width = 2, 340
	}
	grid.Bottom = max(38, axis.Depth(grid.Width))
	grid.Left = max(52, grid.Bottom-20)
	return grid.Figure(len(panels), func(i int) chart.Drawer { return panels[i] })
}

// observablesFigure shows single observables in their own units. Of many runs it
// keeps those predicted worst.
func observablesFigure(e emulator.Validation, columns []int) chart.Figure {
	const sample, worst = 100, 15
	z := distuv.UnitNormal.Quantile(0.95)
	grid := chart.Grid{Columns: 4, Width: 144, Height: 144, Left: 56, Bottom: 38, Top: 30}
	return grid.Figure(len(columns), func(i int) chart.Drawer {
		rows := spacedAndHighest(e.Truth.RawMatrix().Rows, sample, worst, func(row int) float64 {
			return math.Abs(e.Truth.At(row, columns[i]) - e.Mean.At(row, columns[i]))
		})
		column := func(m *mat.Dense) []float64 {
			return lists.Map(rows, func(row int) float64 { return m.At(row, columns[i]) })
		}
		truth, mean, sd := column(e.Truth), column(e.Mean), column(e.SD)
		low := floats.AddScaledTo(make([]float64, len(rows)), mean, -z, sd)
		high := floats.AddScaledTo(make([]float64, len(rows)), mean, z, sd)
		axis := chart.Axis{Label: "true"}.Covering(truth, mean)
		return &chart.Panel{Title: label.Literal(e.Observables[columns[i]].Name), X: axis, Y: relabel(axis, "predicted"), Marks: []chart.Mark{
			chart.Whiskers{X: truth, Low: low, High: high, Color: posteriorFill, Width: 0.7},
			chart.Dots{X: truth, Y: mean, Color: chart.Blue, Radius: 1.5}, diagonal(axis),
		}}
	})
}
