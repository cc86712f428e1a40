package report

import (
	"fmt"
	"math"
	"sort"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/report/chart"
)

const maxChains = 6 // more lines in one panel cannot be told apart

// chains draws a posterior's convergence figures, a panel per variable and a line per chain.
type chains struct {
	posterior
	variables []*variable
	length    int // draws in each chain
}

func newChains(p posterior, variables []*variable) chains {
	return chains{p, variables, p.Draws.RawMatrix().Rows / p.Chains}
}

func (c chains) steps() int { return c.length / c.Walkers }

func (c chains) draws(v *variable, chain int, indices []int) []float64 {
	return lists.Map(indices, func(i int) float64 { return c.Draws.At(chain*c.length+i, v.layers[0].column) })
}

// figure lays out the panels that frame returns, and adds each chain's line.
func (c chains) figure(frame func(*variable) *chart.Panel, line func(v *variable, chain int) chart.Line) chart.Figure {
	shown := min(c.Chains, maxChains)
	grid := chart.Grid{Columns: 5, Width: 122, Height: 62, Left: 40, Bottom: 30, Top: 32}
	if len(c.variables) <= 3 {
		grid.Width, grid.Height = 230, 100
	}
	grid.Legend = lists.Generate(shown, func(k int) chart.Key {
		return chart.Explain(fmt.Sprint("chain ", k), chart.Line{Color: chart.Series(k), Width: 1.5})
	})
	return grid.Figure(len(c.variables), func(i int) chart.Drawer {
		panel := frame(c.variables[i])
		panel.Title = labelOf(c.variables[i].Summary)
		for k := range shown {
			l := line(c.variables[i], k)
			l.Color = chart.Series(k)
			panel.Add(l)
		}
		return panel
	})
}

func (c chains) traces() chart.Figure {
	const shown = 120
	indices := spaced(c.length, shown)
	if c.steps() >= shown/2 { // long enough to follow one walker
		indices = lists.Map(spaced(c.steps(), shown), func(step int) int { return step * c.Walkers })
	}
	x := lists.Map(indices, func(i int) float64 { return float64(i) / float64(c.Walkers) })
	return c.figure(func(v *variable) *chart.Panel {
		return &chart.Panel{X: chart.Axis{Label: "step", Whole: true, High: float64(c.steps())}, Y: relabel(v.axis, "")}
	}, func(v *variable, k int) chart.Line {
		return chart.Line{X: x, Y: c.draws(v, k, indices), Width: 0.45}
	})
}

// ranks shows where each chain's draws fall among those of all chains (Vehtari et al. 2021).
func (c chains) ranks() chart.Figure {
	const bins = 12
	indices := spaced(c.length, maxDraws/4)
	return c.figure(func(*variable) *chart.Panel {
		return &chart.Panel{X: chart.Axis{Label: "rank", High: 1}, Y: chart.Axis{High: 2.4}, Marks: []chart.Mark{chart.Level(1, true)}}
	}, func(v *variable, k int) chart.Line {
		all := v.layers[0].sorted
		x, y := histogram(lists.Map(c.draws(v, k, indices), func(value float64) float64 {
			return float64(sort.SearchFloat64s(all, value)) / float64(len(all))
		}), 0, 1, bins)
		// A chain that is stuck stays in view, along the top.
		return chart.Line{X: x, Y: lists.Map(y, func(d float64) float64 { return min(d, 2.39) }), Width: 0.9}
	})
}

func (c chains) autocorrelations() chart.Figure {
	const shown = 21
	lags := func(v *variable) []int {
		tau := float64(c.length*c.Chains) / max(1, v.ESS)
		if !(v.ESS > 0) {
			tau = 1
		}
		return spaced(min(c.steps()/2, max(shown-1, int(math.Ceil(4*tau))))+1, shown)
	}
	return c.figure(func(v *variable) *chart.Panel {
		all := lags(v)
		x := chart.Axis{Label: "lag", Whole: true, High: float64(max(1, all[len(all)-1]))}
		return &chart.Panel{X: x, Y: chart.Axis{Low: -0.4, High: 1.05}, Marks: []chart.Mark{chart.Level(0, false)}}
	}, func(v *variable, k int) chart.Line {
		all := lags(v)
		return chart.Line{X: lists.Map(all, func(lag int) float64 { return float64(lag) }), Y: c.autocorrelation(v, k, all), Width: 0.9}
	})
}

// autocorrelation correlates each walker's draws with its own later ones. It
// measures from the mean of all chains, so a chain that sits apart never decays.
func (c chains) autocorrelation(v *variable, chain int, lags []int) []float64 {
	const maxPairs = 1000
	mean := stat.Mean(v.layers[0].values, nil)
	starts := spaced(c.length-lags[len(lags)-1]*c.Walkers, maxPairs)
	first := c.draws(v, chain, starts)
	floats.AddConst(-mean, first)
	draws, column := c.Draws.RawMatrix(), v.layers[0].column
	return lists.Map(lags, func(lag int) float64 {
		var product, square float64
		for i, start := range starts {
			later := draws.Data[(chain*c.length+start+lag*c.Walkers)*draws.Stride+column] - mean
			product, square = product+first[i]*later, square+later*later
		}
		return product / math.Sqrt(square*floats.Dot(first, first))
	})
}
