package report

import (
	"cmp"
	"slices"

	"github.com/emucal/emucal/calibrate"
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
	outline := func(bands []calibrate.Band, line chart.Line) {
		low, _, high := s.ends(bands)
		for _, y := range [][]float64{low, high} {
			line.X, line.Y = x, y
			marks = append(marks, line)
		}
	}
	if b.Prior != nil { // the average may cover it
		outline(b.Prior, chart.Line{Color: chart.Grey, Width: 0.4})
	}
	for k, bands := range b.Models {
		outline(bands, modelLine(k))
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

// comparedPredictions overlays the curves among the rows that all the models predict, with the first one's held-out values.
func (r *Report) comparedPredictions(s *section) {
	shared := r.comparison.Predictions
	if shared == nil {
		return
	}
	place, panels := lists.Places(shared.Names), predictedPanels(r.predictions)
	for i, p := range panels {
		panels[i].rows = slices.DeleteFunc(p.rows, func(row predictedRow) bool { _, has := place[row.name]; return !has })
		lists.SortBy(panels[i].rows, func(row predictedRow) float64 { return row.x })
	}
	panels = slices.DeleteFunc(panels, predictedPanel.noCurve)
	if shown := panels[:min(len(panels), maxGroups)]; len(shown) > 0 {
		bands := lists.Map(shown, func(p predictedPanel) compare.Bands {
			return shared.Pick(lists.Map(p.rows, func(row predictedRow) int { return place[row.name] }))
		})
		s.figure("predicted", "Each model's interval, and that of their average, weighted by the evidence. Points are held-out values."+only(len(shown), len(panels), "curves"),
			func() chart.Figure { return r.comparedPredictionsFigure(shown, bands) })
	}
}

func (r *Report) comparedPredictionsFigure(panels []predictedPanel, bands []compare.Bands) chart.Figure {
	styles := lists.Map(panels, func(p predictedPanel) style { return r.styleOf(p.system, p.group) })
	grid := chart.Grid{Columns: 3, Width: 210, Height: 170, Left: 52, Bottom: 38, Top: 32, Legend: r.overlayLegend(styles, bands)}
	makeRoom(&grid, styles)
	return grid.Figure(len(panels), func(i int) chart.Drawer {
		p, s := panels[i], styles[i]
		var x, values, low, high []float64
		for _, row := range p.rows {
			x, values, low, high = append(x, row.x), append(values, row.value), append(low, row.value-row.sigma), append(high, row.value+row.sigma)
		}
		from, medians, to := s.ends(slices.Concat(bands[i].Models...))
		panel := &chart.Panel{
			Title: p.title(s),
			X:     ranged(scaled(chart.Axis{Label: label.Literal(p.variable), Log: geometric(x)}, s.X).Covering(x), s.X),
			Y:     ranged(scaled(chart.Axis{Log: geometric(medians)}, s.Y).Covering(from, to, values, low, high), s.Y),
		}
		return panel.Add(s.overlay(x, bands[i])...).Add(points(x, values, low, high, chart.Ink)...)
	})
}

// averagedPredictions lists the first rows of the average. The table is empty if there is none.
func averagedPredictions(p *compare.Predictions) Table {
	const listed = 40
	p = cmp.Or(p, &compare.Predictions{})
	t := Table{Caption: "Predictions averaged over the models", Header: []string{"row", "median", "5%", "95%"}}
	if len(p.Average) > listed {
		t.Caption += Sprintf(" (the first %d; --json lists all)", listed)
	}
	for i, b := range p.Average[:min(listed, len(p.Average))] {
		t.Rows = append(t.Rows, append([]string{p.Names[i]}, lists.Map([]float64{b.Median, b.Q05, b.Q95}, Precise(b.Q05, b.Q95, (b.Q95-b.Q05)/3))...))
	}
	return t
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
