package report

import (
	"gonum.org/v1/gonum/floats"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/report/chart"
	"github.com/emucal/emucal/internal/report/label"
)

var (
	posteriorFill = chart.Tint(chart.Blue, 0.38)
	posteriorLine = chart.Line{Color: chart.Blue, Width: 1.1}
)

// ends returns the lower ends of the bands, their medians and their upper ends.
func ends(bands []calibrate.Band) (low, middle, high []float64) {
	for _, b := range bands {
		low, middle, high = append(low, b.Q05), append(middle, b.Median), append(high, b.Q95)
	}
	return low, middle, high
}

func bandLegend(prior bool) chart.Legend {
	legend := chart.Legend{chart.Explain("posterior median and 90%", chart.Area{Fill: posteriorFill}, posteriorLine)}
	if prior {
		legend = append(legend, chart.Explain("prior 90%", chart.Area{Fill: chart.Mist}))
	}
	return legend
}

// ribbons draws prior and posterior as continuous functions of x.
func ribbons(x []float64, prior, posterior []calibrate.Band) []chart.Mark {
	var marks []chart.Mark
	if low, _, high := ends(prior); low != nil {
		marks = append(marks, chart.Between(x, low, high, chart.Mist))
	}
	low, middle, high := ends(posterior)
	median := posteriorLine
	median.X, median.Y = x, middle
	return append(marks, chart.Between(x, low, high, posteriorFill), median)
}

// boxes draws prior and posterior for observables that are no function of x.
func boxes(x []float64, prior, posterior []calibrate.Band) []chart.Mark {
	width := min(0.7, 0.25*float64(len(x)))
	if len(x) > maxNamedSlots {
		width = (x[len(x)-1] - x[0]) / float64(len(x)-1)
	}
	priorLow, _, priorHigh := ends(prior)
	low, middle, high := ends(posterior)
	marks := []chart.Mark{chart.Bars(x, priorLow, priorHigh, width, chart.Mist), chart.Bars(x, low, high, width, posteriorFill)}
	for i, centre := range x {
		median := posteriorLine
		median.X, median.Y = []float64{centre - width/2, centre + width/2}, []float64{middle[i], middle[i]}
		marks = append(marks, median)
	}
	return marks
}

// withPrior widens an axis towards the prior, but not so far as to flatten the rest.
func withPrior(axis chart.Axis, prior []calibrate.Band) chart.Axis {
	const reach = 0.6 // of the axis, on each side
	low, _, high := ends(prior)
	wide := axis.Covering(low, high, []float64{axis.Low, axis.High})
	axis.Low, axis.High = max(wide.Low, axis.FromUnit(-reach)), min(wide.High, axis.FromUnit(1+reach))
	return axis
}

func curvesFigure(curves []calibrate.Curve) chart.Figure {
	grid := chart.Grid{Columns: 3, Width: 220, Height: 160, Left: 56, Bottom: 38, Top: 10, Legend: bandLegend(true)}
	return grid.Figure(len(curves), func(i int) chart.Drawer {
		c := curves[i]
		shown := spaced(len(c.X), maxGroupPoints)
		low, _, high := ends(c.Posterior)
		y := chart.Axis{Label: label.Or(c.Label, c.Name)}.Covering(low, high)
		return &chart.Panel{
			X: chart.Axis{Label: label.Literal(c.Variable), Low: floats.Min(c.X), High: floats.Max(c.X)}, Y: withPrior(y, c.Prior),
			Marks: ribbons(lists.Pick(c.X, shown), lists.Pick(c.Prior, shown), lists.Pick(c.Posterior, shown)),
		}
	})
}
