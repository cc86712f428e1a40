package report

import (
	"slices"

	"github.com/emucal/emucal/calibrate/compare"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/report/chart"
	"github.com/emucal/emucal/internal/report/label"
)

var (
	averageHue  = chart.Orange
	averageLine = chart.Line{Color: chart.Ink, Width: 1}
)

func modelLine(k int) chart.Line {
	return chart.Line{Color: chart.Series(k), Width: 1.3, Dashed: k%2 == 1}
}

// overlay draws the average of compared models as bands, and the ends of each one's widest band as lines.
func (s style) overlay(x []float64, b compare.Bands) []chart.Mark {
	marks := s.shaded(x, b.Prior, b.Average, averageHue, averageLine)
	for k, bands := range b.Models {
		low, _, high := s.ends(bands)
		for _, y := range [][]float64{low, high} {
			line := modelLine(k)
			line.X, line.Y = x, y
			marks = append(marks, line)
		}
	}
	return marks
}

// overlayLegend explains [style.overlay] for some panels, and harmonises their styles.
func (r *Report) overlayLegend(styles []style, panels []compare.Bands) (legend chart.Legend) {
	for k, p := range r.posteriors {
		legend = append(legend, chart.Explain(label.Literal(p.name)+" "+widest(styles), modelLine(k)))
	}
	if all := harmonise(styles); slices.ContainsFunc(panels, func(b compare.Bands) bool { return b.Average != nil }) {
		legend = append(legend, all.keys("average:", averageHue, averageLine)...)
	}
	if slices.ContainsFunc(panels, func(b compare.Bands) bool { return b.Prior != nil }) {
		legend = append(legend, priorKey(styles))
	}
	return legend
}

func (r *Report) comparedCurvesFigure(curves []compare.Curve) chart.Figure {
	styles := lists.Map(curves, func(c compare.Curve) style { return r.curveStyle(c.Name, c.Variable) })
	grid := chart.Grid{Columns: 2, Width: 270, Height: 200, Left: 56, Bottom: 38, Top: 10}
	grid.Legend = r.overlayLegend(styles, lists.Map(curves, func(c compare.Curve) compare.Bands { return c.Bands }))
	makeRoom(&grid, styles)
	return grid.Figure(len(curves), func(i int) chart.Drawer {
		c := curves[i]
		return styles[i].curvePanel(c.X, c.Prior, slices.Concat(c.Models...)).Add(styles[i].overlay(c.X, c.Bands)...)
	})
}
