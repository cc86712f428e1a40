package report

import (
	"math"
	"sort"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/emucal/emucal/calibrate/closure"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/report/chart"
)

// chance returns the range in which the share of successes in n trials of
// probability p falls 95% of the time.
func chance(n int, p float64) (low, high float64) {
	if p <= 0 || p >= 1 {
		return p, p
	}
	binomial := distuv.Binomial{N: float64(n), P: p}
	quantile := func(q float64) float64 {
		return float64(sort.Search(n, func(k int) bool { return binomial.CDF(float64(k)) >= q })) / float64(n)
	}
	return quantile(0.025), quantile(0.975)
}

func closureGrid() chart.Grid {
	return chart.Grid{Columns: 5, Width: 116, Height: 100, Left: 44, Bottom: 36, Top: 28, Legend: chart.Legend{
		chart.Explain("ideal", idealLine), chart.Explain("95% range of chance", chart.Area{Fill: chart.Mist}),
	}}
}

// closureCoverageFigure shows how often central intervals hold the true value.
func closureCoverageFigure(c closure.Suite, labels []string) chart.Figure {
	levels := floats.Span(make([]float64, 21), 0, 1)
	low, high := make([]float64, len(levels)), make([]float64, len(levels))
	for i, level := range levels {
		low[i], high[i] = chance(c.Ranks.RawMatrix().Rows, level)
	}
	return closureGrid().Figure(len(labels), func(j int) chart.Drawer {
		distances := sortedFinite(lists.Map(mat.Col(nil, j, c.Ranks), func(rank float64) float64 { return math.Abs(rank - 0.5) }))
		panel := coveragePanel(labels[j])
		panel.Y.Label = "share inside"
		panel.Marks = append([]chart.Mark{chart.Between(levels, low, high, chart.Mist)}, panel.Marks...)
		return panel.Add(coverageCurve(distances, func(level float64) float64 { return level / 2 }))
	})
}

// closureRanksFigure shows where the true values fall within their posteriors (Talts et al. 2018).
func closureRanksFigure(c closure.Suite, labels []string) chart.Figure {
	trials := c.Ranks.RawMatrix().Rows
	bins := min(20, max(4, trials/15))
	low, high := chance(trials, 1/float64(bins))
	ideal := idealLine
	ideal.X, ideal.Y = []float64{0, 1}, []float64{1, 1}
	return closureGrid().Figure(len(labels), func(j int) chart.Drawer {
		x, y := histogram(mat.Col(nil, j, c.Ranks), 0, 1, bins)
		return &chart.Panel{
			Title: labels[j], X: chart.Axis{Label: "rank of the true value", High: 1},
			Y:     chart.Axis{Label: "density", High: 1.15 * max(floats.Max(y), high*float64(bins))},
			Marks: []chart.Mark{chart.Stripe(low*float64(bins), high*float64(bins), chart.Mist), ideal, chart.Line{X: x, Y: y, Color: chart.Blue, Width: 1.4}},
		}
	})
}
