package report

import (
	"slices"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/report/chart"
	"github.com/emucal/emucal/internal/report/label"
)

// discrepancyBlock shows the fitted Gaussian process, if there is one.
func discrepancyBlock(s *section, groups []group) {
	all := slices.DeleteFunc(slices.Clone(groups), func(g group) bool {
		return !slices.ContainsFunc(g.observables, func(o observable) bool { return o.Discrepancy.Q95 > o.Discrepancy.Q05 })
	})
	if len(all) == 0 {
		return
	}
	shown := lists.Pick(all, spaced(len(all), maxGroups))
	s.figure("discrepancy", "The fitted discrepancy δ, which nature adds to the model, and the data less the model's median prediction. "+
		"Its band is wide where a change of the parameters could stand in for it."+only(len(shown), len(all), "panels"),
		func() chart.Figure { return discrepancyFigure(shown) })
}

func discrepancyFigure(groups []group) chart.Figure {
	grid := chart.Grid{Columns: 4, Width: 148, Height: 120, Left: 56, Bottom: 36, Top: 36}
	if len(groups) <= 3 {
		grid.Width, grid.Height = 220, 160
	}
	grid.Legend = chart.Legend{
		chart.Explain("data − model", points(nil, nil, nil, nil, chart.Ink)...),
		chart.Explain("δ, median and 90%", chart.Area{Fill: posteriorFill}, posteriorLine),
	}
	for _, g := range groups {
		if !g.curve && len(g.observables) <= maxNamedSlots {
			_, axis := slots(lists.Map(g.observables, nameOf), nil)
			grid.Bottom = max(grid.Bottom, axis.Depth(grid.Width))
		}
	}
	return grid.Figure(len(groups), func(i int) chart.Drawer { return groups[i].discrepancyPanel() })
}

func (g group) discrepancyPanel() *chart.Panel {
	all, places := slices.Clone(g.observables), spaced(len(g.observables), maxGroupPoints)
	if g.curve {
		lists.SortBy(all, xOf)
	}
	shown, panel := lists.Pick(all, places), &chart.Panel{Title: label.Literal(g.name)}
	x, draw := lists.Map(shown, xOf), style{}.ribbons
	if panel.X = (chart.Axis{Log: geometric(x)}).Covering(x); !g.curve {
		x, panel.X = slots(lists.Map(shown, nameOf), places)
		draw = style{}.boxes
	}
	var residuals, low, high []float64
	for _, o := range shown {
		r := o.Value - o.Posterior.Median
		residuals, low, high = append(residuals, r), append(low, r-o.Sigma), append(high, r+o.Sigma)
	}
	bands := lists.Map(shown, func(o observable) calibrate.Band { return o.Discrepancy })
	q05, _, q95 := style{}.ends(bands)
	panel.Y = chart.Axis{Label: "δ"}.Covering(low, high, q05, q95, []float64{0})
	return panel.Add(draw(x, nil, bands)...).Add(chart.Level(0, true)).Add(points(x, residuals, low, high, chart.Ink)...)
}
