package report

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/numeric"
	"github.com/emucal/emucal/internal/parallel"
	"github.com/emucal/emucal/internal/report/chart"
	"github.com/emucal/emucal/internal/report/density"
	"github.com/emucal/emucal/internal/report/label"
)

const (
	// maxDraws bounds the cost of a posterior's figures. More would not show.
	maxDraws = 5000
	// maxVariables bounds the number of parameters in a figure.
	maxVariables = 50
	curveNodes   = 101
)

// variable is one parameter, as every posterior that has it sees it.
type variable struct {
	parameter // from the first such posterior
	axis      chart.Axis
	layers    []*layer // by posterior; nil where it lacks the parameter
	// constraint is the prior's width over the posterior's.
	constraint float64
}

// layer is one posterior's thinned draws of a variable.
type layer struct {
	parameter
	column int
	values []float64
	sorted []float64
	sample density.Sample // on the variable's axis
}

// newVariables matches the posteriors' parameters by name.
func newVariables(posteriors []posterior) []*variable {
	var all []*variable
	byName := map[string]*variable{}
	for k, posterior := range posteriors {
		for j, p := range posterior.parameters {
			if byName[p.Name] == nil {
				byName[p.Name] = &variable{parameter: p, layers: make([]*layer, len(posteriors))}
				all = append(all, byName[p.Name])
			}
			byName[p.Name].layers[k] = &layer{parameter: p, column: j}
		}
	}
	parallel.Each(len(all), func(i int) { all[i].prepare(posteriors) })
	return all
}

func (v *variable) prepare(posteriors []posterior) {
	const tail = 0.001 // of the draws, at each end, may lie out of view
	bounds := v.bounds
	var bulk []float64
	for k, l := range v.layers {
		if l == nil {
			continue
		}
		draws := posteriors[k].Draws
		l.values = lists.Map(spaced(draws.RawMatrix().Rows, maxDraws), func(row int) float64 { return draws.At(row, l.column) })
		l.sorted = slices.Sorted(slices.Values(l.values))
		skip := int(tail * float64(len(l.sorted)))
		bulk = append(bulk, l.sorted[skip], l.sorted[len(l.sorted)-1-skip])
		bounds = chart.Axis{Low: min(bounds.Low, l.bounds.Low), High: max(bounds.High, l.bounds.High), Log: bounds.Log && l.bounds.Low >= 0}
	}
	v.axis = view(bounds, bulk)
	v.axis.Label = labelOf(v.Summary)
	v.constraint = undefinedFirst(1 / (bounds.ToUnit(v.Q95) - bounds.ToUnit(v.Q05)))
	for _, l := range v.layers {
		if l != nil {
			l.sample = density.NewSample(lists.Map(l.values, v.axis.ToUnit), l.ESS).Within(v.axis.ToUnit(l.bounds.Low), v.axis.ToUnit(l.bounds.High))
		}
	}
}

// view returns the whole range if the bulk fills much of it, and else a close-up.
func view(bounds chart.Axis, bulk []float64) chart.Axis {
	const closeUpBelow = 0.45 // of the range
	near := bounds.Covering(bulk)
	if bounds.ToUnit(near.High)-bounds.ToUnit(near.Low) > closeUpBelow {
		return bounds
	}
	near.Low, near.High = max(bounds.Low, near.FromUnit(-0.05)), min(bounds.High, near.FromUnit(1.05))
	return near
}

// nodes returns the values at which densities are drawn.
func (v *variable) nodes() []float64 {
	return lists.Generate(curveNodes, func(i int) float64 { return v.axis.FromUnit(float64(i) / (curveNodes - 1)) })
}

// prior returns the prior's density at the nodes, per unit length of the axis,
// or nil if it is unknown.
func (v *variable) prior(nodes []float64) []float64 {
	at := v.priorDensity
	if at == nil && len(v.priorDraws) > 0 {
		// Too few of the draws may fall in a close-up, so smooth them over their own range.
		whole := view(v.bounds, v.priorDraws)
		curve := density.NewSample(lists.Map(v.priorDraws, whole.ToUnit), 0).Curve(curveNodes)
		at = func(value float64) float64 { return density.At(curve, whole.ToUnit(value)) / whole.Stretch(value) }
	}
	if at == nil {
		return nil
	}
	return lists.Map(nodes, func(value float64) float64 {
		value = numeric.Clamp(value, v.bounds.Low, v.bounds.High) // rounding can step over a bound
		return at(value) * v.axis.Stretch(value)
	})
}

var (
	priorLine    = chart.Line{Color: chart.Grey, Width: 1, Dashed: true}
	medianLine   = chart.Whiskers{Color: chart.Blue, Width: 0.8}
	intervalFill = chart.Tint(chart.Blue, 0.24)
)

// marginal draws the variable's density in each posterior. A lone posterior
// gets its prior, median and 90% interval too.
func (v *variable) marginal() *chart.Panel {
	x := v.nodes()
	panel := &chart.Panel{X: v.axis, Y: chart.Axis{Show: chart.Hidden}}
	for k, l := range v.layers {
		if l == nil {
			continue
		}
		y := l.sample.Curve(curveNodes)
		panel.Y.High = max(panel.Y.High, 1.12*floats.Max(y))
		if len(v.layers) == 1 {
			panel.Add(v.summary(x, y)...)
			if prior := v.prior(x); prior != nil {
				line := priorLine
				line.X, line.Y = x, prior
				panel.Add(line)
			}
		}
		panel.Add(chart.Line{X: x, Y: y, Color: chart.Series(k), Width: 1.3})
	}
	return panel
}

// summary shades the 90% interval under a density, and marks the median.
func (v *variable) summary(x, y []float64) []chart.Mark {
	height := func(value float64) float64 { return density.At(y, v.axis.ToUnit(value)) }
	edge := []float64{v.Q05}
	for _, value := range x {
		if value > v.Q05 && value < v.Q95 {
			edge = append(edge, value)
		}
	}
	edge = append(edge, v.Q95)
	median := medianLine
	median.X, median.Low, median.High = []float64{v.Median}, []float64{0}, []float64{height(v.Median)}
	return []chart.Mark{chart.Between(edge, make([]float64, len(edge)), lists.Map(edge, height), intervalFill), median}
}

func marginalLegend(posteriors []posterior) chart.Legend {
	if len(posteriors) == 1 {
		return chart.Legend{chart.Explain("median and 90% interval", chart.Area{Fill: intervalFill}, medianLine), chart.Explain("prior", priorLine)}
	}
	return lists.Generate(len(posteriors), func(k int) chart.Key {
		return chart.Explain(label.Literal(posteriors[k].name), chart.Line{Color: chart.Series(k), Width: 2})
	})
}

func marginalsFigure(posteriors []posterior, variables []*variable) chart.Figure {
	grid := chart.Grid{Columns: 5, Width: 140, Height: 78, Left: 14, Bottom: 44, Top: 28, Legend: marginalLegend(posteriors)}
	return grid.Figure(len(variables), func(i int) chart.Drawer {
		panel := variables[i].marginal()
		if len(posteriors) == 1 {
			panel.Title = estimate(variables[i].Summary)
		}
		return panel
	})
}
