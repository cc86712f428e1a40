package report

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/numeric"
	"github.com/emucal/emucal/internal/report/chart"
	"github.com/emucal/emucal/internal/support"
)

const (
	failureAxes  = 3   // the most parameters whose pairs are drawn
	failureCells = 60  // along each axis of the shading
	failureDraws = 200 // of the posterior
)

// failuresBlock shows where runs fail, if they do so in one region or near the posterior.
func (r *Report) failuresBlock(s *section, of system) {
	if of.design == nil || of.Fit == nil || of.Fit.Support == nil || len(of.declared.Space()) < 2 {
		return
	}
	if failed := of.Fit.Support.Failed; len(failed.Where) > 0 || failed.Posterior > 0 {
		s.figure("failures", Sprintf("Where runs fail, as the nearby runs tell it. The region holds %.0f%% of the posterior. "+
			"The shading is a slice, with any other parameter at its median over the failed runs.", 100*failed.Posterior),
			func() chart.Figure { return r.failuresFigure(of) })
	}
}

func (r *Report) failuresFigure(s system) chart.Figure {
	space, failed := s.declared.Space(), s.Emulator.FailedRuns
	unit := space.ToUnit(s.design)
	region := support.NewRegion(unit, failed)
	axes := region.Axes[:min(failureAxes, len(region.Axes))]
	if len(axes) == 1 {
		axes = []int{axes[0], (axes[0] + 1) % len(space)}
	}
	typical := lists.Generate(len(space), func(j int) float64 {
		return numeric.Median(numeric.KeepFinite(lists.Pick(mat.Col(nil, j, unit), failed)))
	})
	names := lists.Map(space.Names(), func(name string) string { return cmp.Or(s.declared.Rename[name], name) })
	labels, runs := r.labels(names), s.design.RawMatrix().Rows

	shade := chart.Area{Fill: chart.Tint(chart.Vermilion, 0.2)}
	all := chart.Dots{Color: chart.Tint(chart.Grey, 0.7), Radius: dotRadius(min(runs, maxDesignRuns))}
	crosses := chart.Dots{Color: chart.Vermilion, Radius: 2.4, Crosses: true}
	draws := chart.Dots{Color: chart.Blue, Radius: dotRadius(failureDraws)}
	grid := chart.Grid{Columns: failureAxes, Width: 200, Height: 200, Left: 56, Bottom: 46, Top: 8, Legend: chart.Legend{
		chart.Explain("runs", all), chart.Explain("failed", crosses), chart.Explain("likely to fail", shade), chart.Explain("posterior", draws),
	}}
	pairs := projections(len(axes))
	return grid.Figure(len(pairs), func(i int) chart.Drawer {
		x, y := axes[pairs[i][0]], axes[pairs[i][1]]
		axis := func(j int) chart.Axis {
			return chart.Axis{Label: labels[j], Log: space[j].Log}.Covering([]float64{space[j].Low, space[j].High})
		}
		panel, shade := &chart.Panel{X: axis(x), Y: axis(y)}, shade
		for _, cell := range slice(region, typical, x, y) {
			shade.Rings = append(shade.Rings, chart.Rectangle(
				space[x].FromUnit(cell[0]), space[x].FromUnit(cell[1]), space[y].FromUnit(cell[2]), space[y].FromUnit(cell[3])))
		}
		panel.Add(shade)
		add := func(dots chart.Dots, xs, ys []float64, most int) {
			shown := spaced(min(len(xs), len(ys)), most)
			dots.X, dots.Y = lists.Pick(xs, shown), lists.Pick(ys, shown)
			panel.Add(dots)
		}
		xs, ys := mat.Col(nil, x, s.design), mat.Col(nil, y, s.design)
		add(all, xs, ys, maxDesignRuns)
		add(draws, r.drawsOf(names[x]), r.drawsOf(names[y]), failureDraws)
		add(crosses, lists.Pick(xs, failed), lists.Pick(ys, failed), maxDesignRuns)
		return panel
	})
}

// slice returns the left, right, bottom and top of strips that cover a region in the plane of two axes through a point.
func slice(region *support.Region, through []float64, x, y int) (strips [][4]float64) {
	point := slices.Clone(through)
	for row := 0.0; row < failureCells; row++ {
		inside := false
		for column := 0.0; column < failureCells; column++ {
			point[x], point[y] = (column+0.5)/failureCells, (row+0.5)/failureCells
			was := inside
			if inside = region.Contains(point); inside && !was {
				strips = append(strips, [4]float64{column / failureCells, 0, row / failureCells, (row + 1) / failureCells})
			}
			if inside {
				strips[len(strips)-1][1] = (column + 1) / failureCells
			}
		}
	}
	return strips
}

// drawsOf returns a parameter's posterior draws, or nil if it is not sampled.
func (r *Report) drawsOf(name string) []float64 {
	for _, p := range r.posteriors {
		if j := slices.IndexFunc(p.parameters, func(q parameter) bool { return q.Name == name }); j >= 0 && j < p.Draws.RawMatrix().Cols {
			return mat.Col(nil, j, p.Draws)
		}
	}
	return nil
}
