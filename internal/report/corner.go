package report

import (
	"fmt"
	"image/color"
	"slices"

	"gonum.org/v1/plot/vg"

	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/report/chart"
	"github.com/emucal/emucal/internal/report/density"
)

// cornerLayout places the panels of a corner plot, in points. The page's script
// gets a copy, and places a reader's subset by the same rules.
type cornerLayout struct {
	Cell, Pitch       vg.Length
	Left, Bottom, Top vg.Length
	LegendColumn      int // the first with room for the legend in the top row
	LegendWidth       vg.Length
}

func newCornerLayout(n int) cornerLayout {
	l := cornerLayout{Cell: min(190, max(62, 520/vg.Length(n))), Left: 76, Bottom: 76, Top: 40, LegendColumn: 2}
	l.Pitch = l.Cell + 4
	if l.Cell > 120 {
		l.LegendColumn = 1
	}
	return l
}

// origin is the bottom left corner of a panel.
func (l cornerLayout) origin(row, column int) vg.Point {
	return vg.Point{X: l.Left + vg.Length(column)*l.Pitch, Y: l.Top + l.Cell + vg.Length(row)*l.Pitch}
}

// cornerFigure draws every marginal and every pair. Axes are parts of their own,
// since which panels lie at the edge depends on the subset.
func cornerFigure(posteriors []posterior, variables []*variable) (chart.Figure, cornerLayout) {
	n := len(variables)
	layout := newCornerLayout(n)
	if slices.ContainsFunc(variables, func(v *variable) bool { return spansDecades(v.Q05, v.Q95) }) {
		layout.Top += 24 // its estimate takes up to three lines
	}
	var figure chart.Figure
	labels := lists.Map(variables, func(v *variable) string { return v.axis.Label })
	add := func(tag string, at vg.Point, build func() *chart.Panel) {
		figure.Parts = append(figure.Parts, chart.Part{Tag: tag, At: at, Draw: chart.In(layout.Cell, layout.Cell, func() chart.Drawer {
			panel := build()
			panel.Peers = labels
			return panel
		})})
	}
	crowded := func(v *variable) chart.Axis {
		axis := v.axis
		axis.Crowded = true
		return axis
	}
	bare := func(v *variable) chart.Axis {
		axis := crowded(v)
		axis.Label, axis.Show = "", chart.Hidden
		return axis
	}
	none := chart.Axis{Show: chart.Hidden}
	for i, y := range variables {
		for j, x := range variables[:i] {
			add(fmt.Sprint("cell ", i, j), layout.origin(i, j), func() *chart.Panel {
				return &chart.Panel{X: bare(x), Y: bare(y), Boxed: true, Marks: contours(x, y, layout.Cell)}
			})
		}
		add(fmt.Sprint("cell ", i, i), layout.origin(i, i), func() *chart.Panel {
			panel := y.marginal()
			panel.X, panel.Y.Names, panel.Boxed, panel.Title = bare(y), []string{}, true, labelOf(y.Summary)
			if len(posteriors) == 1 {
				panel.Subtitle = estimate(y.Summary)
			}
			return panel
		})
		add(fmt.Sprint("bottom ", i), layout.origin(n-1, i), func() *chart.Panel { return &chart.Panel{X: crowded(y), Y: none} })
		if i > 0 {
			add(fmt.Sprint("left ", i), layout.origin(i, 0), func() *chart.Panel { return &chart.Panel{X: none, Y: crowded(y)} })
		}
	}

	legend := marginalLegend(posteriors)
	if n > 1 {
		outer, inner := chart.Tint(chart.Grey, 0.25), chart.Tint(chart.Grey, 0.7)
		if len(posteriors) == 1 {
			outer, inner = outerFill, innerFill
		}
		legend = append(legend, chart.Explain("68% region", chart.Area{Fill: inner}), chart.Explain("95% region", chart.Area{Fill: outer}))
	}
	key := chart.Part{Tag: "legend", At: vg.Point{X: layout.origin(0, min(n, layout.LegendColumn)).X + 16, Y: layout.Top}}
	key.Draw, layout.LegendWidth = legend.Column()
	figure.Parts = append(figure.Parts, key)
	end := layout.origin(n-1, n)
	figure.Width, figure.Height = max(end.X+8, key.At.X+layout.LegendWidth), end.Y+layout.Bottom
	return figure, layout
}

var outerFill, innerFill = chart.Tint(chart.Blue, 0.24), chart.Tint(chart.Blue, 0.72)

// contours returns the 95% and 68% regions of a pair in each posterior.
func contours(x, y *variable, size vg.Length) []chart.Mark {
	nodes := int(size/2) + 10
	var marks []chart.Mark
	for k := range x.layers {
		if x.layers[k] == nil || y.layers[k] == nil {
			continue
		}
		surface := density.Joint(x.layers[k].sample, y.layers[k].sample, nodes)
		region := func(share float64, fill, edge color.Color) chart.Mark {
			return chart.Area{Fill: fill, Edge: edge, Rings: lists.Map(surface.Contour(share), func(outline []density.Point) chart.Ring {
				return chart.Ring{
					X: lists.Map(outline, func(p density.Point) float64 { return x.axis.FromUnit(p.X) }),
					Y: lists.Map(outline, func(p density.Point) float64 { return y.axis.FromUnit(p.Y) }),
				}
			})}
		}
		if c, overlaid := chart.Series(k), float64(len(x.layers)); overlaid > 1 {
			marks = append(marks, region(0.95, chart.Veil(c, 0.2/overlaid), c), region(0.68, chart.Veil(c, 0.7/overlaid), c))
		} else {
			marks = append(marks, region(0.95, outerFill, nil), region(0.68, innerFill, nil))
		}
	}
	return marks
}
