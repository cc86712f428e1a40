package report

import (
	"cmp"
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/plot/vg"

	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/report/chart"
	"github.com/emucal/emucal/internal/report/label"
)

const (
	maxGroups      = 48
	maxGroupPoints = 200
	maxNamedSlots  = 24 // beyond this many, observables are numbered
)

// group is the observables that share a panel.
type group struct {
	name string
	rows []int
}

// groups lists the groups in the order in which the data first names them.
func (d *Data) groups() []group {
	var all []group
	index := map[string]int{}
	for row := range d.Observables {
		name := ""
		if d.Groups != nil {
			name = d.Groups[row]
		}
		if _, seen := index[name]; !seen {
			index[name], all = len(all), append(all, group{name: name})
		}
		all[index[name]].rows = append(all[index[name]].rows, row)
	}
	return all
}

// worstGroups keeps the groups with the largest pulls, if there are too many to draw.
func (d *Data) worstGroups(all []group) []group {
	return lists.Pick(all, highest(len(all), maxGroups, func(i int) float64 {
		pulls := lists.Pick(d.Pulls, all[i].rows)
		return floats.Dot(pulls, pulls) / float64(len(pulls))
	}))
}

func (b Band) pick(rows []int) Band {
	return Band{lists.Pick(b.Q05, rows), lists.Pick(b.Median, rows), lists.Pick(b.Q95, rows)}
}

func (d *Data) pick(rows []int) *Data {
	return &Data{
		Observables: lists.Pick(d.Observables, rows), X: lists.Pick(d.X, rows), Values: lists.Pick(d.Values, rows), Sigma: lists.Pick(d.Sigma, rows),
		Prior: d.Prior.pick(rows), Posterior: d.Posterior.pick(rows), Pulls: lists.Pick(d.Pulls, rows),
	}
}

var (
	posteriorFill = chart.Tint(chart.Blue, 0.38)
	posteriorLine = chart.Line{Color: chart.Blue, Width: 1.1}
)

func bandLegend(prior bool) chart.Legend {
	legend := chart.Legend{chart.Explain("posterior median and 90%", chart.Area{Fill: posteriorFill}, posteriorLine)}
	if prior {
		legend = append(legend, chart.Explain("prior 90%", chart.Area{Fill: chart.Mist}))
	}
	return legend
}

// ribbons draws prior and posterior as continuous functions of x.
func ribbons(x []float64, prior, posterior Band) []chart.Mark {
	var marks []chart.Mark
	if prior.Q05 != nil {
		marks = append(marks, chart.Between(x, prior.Q05, prior.Q95, chart.Mist))
	}
	median := posteriorLine
	median.X, median.Y = x, posterior.Median
	return append(marks, chart.Between(x, posterior.Q05, posterior.Q95, posteriorFill), median)
}

// boxes draws prior and posterior for observables that are no function of x.
func boxes(x []float64, prior, posterior Band) []chart.Mark {
	width := min(0.7, 0.25*float64(len(x)))
	if len(x) > maxNamedSlots {
		width = (x[len(x)-1] - x[0]) / float64(len(x)-1)
	}
	var marks []chart.Mark
	if prior.Q05 != nil {
		marks = append(marks, chart.Bars(x, prior.Q05, prior.Q95, width, chart.Mist))
	}
	marks = append(marks, chart.Bars(x, posterior.Q05, posterior.Q95, width, posteriorFill))
	for i, centre := range x {
		median := posteriorLine
		median.X, median.Y = []float64{centre - width/2, centre + width/2}, []float64{posterior.Median[i], posterior.Median[i]}
		marks = append(marks, median)
	}
	return marks
}

func points(x, values, low, high []float64, c color.Color) []chart.Mark {
	dots, bars := chart.Dots{X: x, Y: values, Color: c, Radius: 1.9}, chart.Whiskers{X: x, Low: low, High: high, Color: c, Width: 0.8}
	if len(x) > 40 {
		dots.Radius, bars.Width = 1, 0.4
	}
	return []chart.Mark{bars, dots}
}

func predictionsFigure(d *Data, groups []group) chart.Figure {
	grid := chart.Grid{Columns: 4, Width: 148, Height: 150, Left: 52, Bottom: 26, Top: 42}
	if n := len(groups); n <= 3 {
		grid.Width, grid.Height = min(360+2*vg.Length(len(d.Values)), 700/vg.Length(n)), 220
	} else if n == 5 || n == 6 { // in rows of three
		grid.Width = 210
	}
	grid.Legend = append(chart.Legend{chart.Explain("data", points(nil, nil, nil, nil, chart.Ink)...)}, bandLegend(d.Prior.Q05 != nil)...)
	for _, g := range groups {
		if !d.continuous(g) {
			names := lists.Pick(d.Observables, g.rows[:min(len(g.rows), maxNamedSlots)])
			grid.Bottom = max(grid.Bottom, 36, chart.Categories(lists.Map(names, label.Literal)).Depth(grid.Width))
			grid.Left = max(grid.Left, grid.Bottom-20)
		}
	}
	return grid.Figure(len(groups), func(i int) chart.Drawer { return d.groupPanels(groups[i]) })
}

// continuous reports whether the group can be drawn as a curve over x.
func (d *Data) continuous(g group) bool {
	return len(g.rows) > 1 && len(slices.Compact(sortedFinite(lists.Pick(d.X, g.rows)))) == len(g.rows)
}

func (d *Data) groupPanels(g group) chart.Stack {
	continuous, rows, shown := d.continuous(g), slices.Clone(g.rows), spaced(len(g.rows), maxGroupPoints)
	if continuous {
		slices.SortFunc(rows, func(a, b int) int { return cmp.Compare(d.X[a], d.X[b]) })
	}
	main := &chart.Panel{Title: label.Literal(g.name), Subtitle: label.Literal(d.GroupNotes[g.name])}
	d = d.pick(lists.Pick(rows, shown))
	x, bands := d.X, ribbons
	if continuous {
		main.X = chart.Axis{Log: geometric(x)}.Covering(x)
	} else {
		x, main.X = slots(d.Observables, shown)
		bands = boxes
		if d.standardise() {
			main.Y.Label = "(value − data) / σ"
		}
	}
	low := generate(len(x), func(i int) float64 { return d.Values[i] - d.Sigma[i] })
	high := generate(len(x), func(i int) float64 { return d.Values[i] + d.Sigma[i] })
	main.Y.Log = geometric(d.Values) && floats.Min(d.Posterior.Median) > 0
	main.Y = withPrior(main.Y.Covering(low, high, d.Values, d.Posterior.Q05, d.Posterior.Q95), d.Prior)
	main.Add(bands(x, d.Prior, d.Posterior)...).Add(points(x, d.Values, low, high, chart.Ink)...)
	strip := pullPanel(main.X, x, d.Pulls)
	main.X.Show, main.X.Label = chart.TicksOnly, ""
	return chart.Stack{Main: main, Strip: strip}
}

// slots places observables side by side: by name if they are few, else by their
// numbers, counted from 0 in indices.
func slots(names []string, indices []int) ([]float64, chart.Axis) {
	if len(names) <= maxNamedSlots {
		return counting(0, len(names)), chart.Categories(lists.Map(names, label.Literal))
	}
	x := lists.Map(indices, func(i int) float64 { return float64(i + 1) })
	return x, chart.Axis{Label: "observable", Whole: true, Low: 0, High: 1.01*x[len(x)-1] + 1}
}

// geometric reports whether values are better seen on a logarithmic axis: they
// span a wide range and crowd at its low end.
func geometric(values []float64) bool {
	sorted := sortedFinite(values)
	n := len(sorted)
	return n > 2 && sorted[0] > 0 && sorted[n-1] > 25*sorted[0] && sorted[n/2] < sorted[n-1]/4
}

// standardise rewrites everything as distances from the data in units of its
// errors, if on one common scale the errors would be too small to see.
func (d *Data) standardise() bool {
	const visible = 1.0 / 100 // of the span of the values
	if smallest := floats.Min(d.Sigma); !(smallest > 0) || smallest > visible*(floats.Max(d.Values)-floats.Min(d.Values)) {
		return false
	}
	for _, values := range [][]float64{d.Prior.Q05, d.Prior.Q95, d.Posterior.Q05, d.Posterior.Median, d.Posterior.Q95} {
		for i := range values {
			values[i] = (values[i] - d.Values[i]) / d.Sigma[i]
		}
	}
	d.Values, d.Sigma = make([]float64, len(d.Values)), slices.Repeat([]float64{1}, len(d.Values))
	return true
}

// withPrior widens an axis towards the prior, but not so far as to flatten the rest.
func withPrior(axis chart.Axis, prior Band) chart.Axis {
	const reach = 0.6 // of the axis, on each side
	wide := axis.Covering(prior.Q05, prior.Q95, []float64{axis.Low, axis.High})
	axis.Low, axis.High = max(wide.Low, axis.FromUnit(-reach)), min(wide.High, axis.FromUnit(1+reach))
	return axis
}

// pullPanel draws pulls over bands of one and two standard deviations.
func pullPanel(axis chart.Axis, x, pulls []float64) *chart.Panel {
	const notable = 3
	reach := 3.0
	large := slices.Clone(pulls)
	for i, pull := range pulls {
		if finite(pull) {
			reach = max(reach, 1.2*math.Abs(pull))
		}
		if math.Abs(pull) <= notable {
			large[i] = math.NaN()
		}
	}
	dots := chart.Dots{X: x, Y: pulls, Color: chart.Ink, Radius: 1.6}
	if len(x) > 40 {
		dots.Radius = 1.1
	}
	return &chart.Panel{X: axis, Y: chart.Axis{Label: "pull", Low: -reach, High: reach}, Marks: []chart.Mark{
		chart.Stripe(-2, 2, chart.Tint(chart.Blue, 0.08)), chart.Stripe(-1, 1, chart.Tint(chart.Blue, 0.17)), chart.Level(0, false),
		dots, chart.Dots{X: x, Y: large, Color: chart.Vermilion, Radius: 2.1},
	}}
}

// pullsFigure shows all groups at once. Of very many pulls it keeps an even
// sample and the largest.
func pullsFigure(d *Data) chart.Figure {
	const sample, largest = 1500, 100
	rows := spacedAndHighest(len(d.Pulls), sample, largest, func(i int) float64 { return math.Abs(d.Pulls[i]) })
	return chart.Grid{Columns: 2, Width: 360, Height: 130, Left: 48, Bottom: 36, Top: 10}.Figure(2, func(i int) chart.Drawer {
		if i == 1 {
			return normalHistogram("pull", d.Pulls)
		}
		x, axis := slots(lists.Pick(d.Observables, rows), rows)
		return pullPanel(axis, x, lists.Pick(d.Pulls, rows))
	})
}

func curvesFigure(curves []Curve) chart.Figure {
	prior := slices.ContainsFunc(curves, func(c Curve) bool { return c.Prior.Q05 != nil })
	grid := chart.Grid{Columns: 3, Width: 220, Height: 160, Left: 56, Bottom: 38, Top: 10, Legend: bandLegend(prior)}
	return grid.Figure(len(curves), func(i int) chart.Drawer {
		c := curves[i]
		shown := spaced(len(c.X), maxGroupPoints)
		y := chart.Axis{Label: label.Or(c.Label, c.Name)}.Covering(c.Posterior.Q05, c.Posterior.Q95)
		return &chart.Panel{
			X: chart.Axis{Label: c.Over, Low: floats.Min(c.X), High: floats.Max(c.X)}, Y: withPrior(y, c.Prior),
			Marks: ribbons(lists.Pick(c.X, shown), c.Prior.pick(shown), c.Posterior.pick(shown)),
		}
	})
}
